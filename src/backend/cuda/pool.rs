//! The slots of one model. Workers borrow them call by call, so device memory is bounded however many threads parse.
//!
//! There are two sizes: small slots for a few sentences, and large ones for a full portion. A slot is made when none is
//! idle, and then kept, because freeing device memory would stall every stream. When all are in use, a worker waits.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use super::layout::MIN_SIZE;
use super::networks::Networks;
use super::slot::StreamSlot;
use crate::{Error, Result};

/// Some 30 usual sentences, or any one target of a model without BERT.
const SMALL_ROWS: usize = 4096;
/// A small portion leaves most of the GPU idle, so many can run at once.
const SMALL_SLOTS: usize = 16;
/// A full portion fills the GPU. The other slots are being filled or emptied meanwhile.
const LARGE_SLOTS: usize = 4;
/// With more rows, an index into a buffer might not fit 32 bits.
const MAX_ROWS: usize = 1 << 18;
/// The slots of each size take at most one part in so many of the device's memory.
const MEMORY_PARTS: usize = 8;

const SMALL: usize = 0;
const LARGE: usize = 1;

/// How large the slots of one group are, and how many there may be.
#[derive(Debug, Clone, Copy)]
struct Quota {
    size: usize,
    slots: usize,
}

/// The small slots, or the large ones.
struct SlotGroup {
    /// It falls when memory runs out.
    quota: Quota,
    /// The size of each slot's smallest graph.
    smallest: usize,
    /// How many slots there are, idle or lent.
    count: usize,
    idle: Vec<StreamSlot>,
}

impl SlotGroup {
    /// Makes another slot, if the quota allows it.
    fn grow(&mut self, networks: &Arc<Networks>) -> Result<bool> {
        if self.count >= self.quota.slots {
            return Ok(false);
        }
        self.idle.push(StreamSlot::new(networks, self.smallest, self.quota.size)?);
        self.count += 1;
        Ok(true)
    }

    /// An idle slot or a new one, unless all that the quota allows are lent.
    fn take(&mut self, networks: &Arc<Networks>) -> Result<Option<StreamSlot>> {
        if self.idle.is_empty() {
            self.grow(networks)?;
        }
        Ok(self.idle.pop())
    }

    /// After memory has run out: settles for the slots that there are, or else for smaller ones, if that is possible.
    fn lower_quota(&mut self) -> bool {
        if self.count > 0 {
            self.quota.slots = self.count;
        } else if self.quota.size > MIN_SIZE {
            self.quota.size = halved(self.quota.size);
        } else {
            return false;
        }
        true
    }

    /// Returns whether there were any.
    fn free_idle(&mut self) -> bool {
        let freed = std::mem::take(&mut self.idle).len();
        self.count -= freed;
        freed > 0
    }
}

/// The largest power of two below `size`.
fn halved(size: usize) -> usize {
    size.next_power_of_two() / 2
}

struct PoolState {
    groups: [SlotGroup; 2],
    /// Whether a slot is lent that was made for one call, because an item fitted no other.
    oversized: bool,
}

impl PoolState {
    fn group_for(&self, rows: usize) -> usize {
        let [small, large] = self.groups.each_ref().map(|group| group.quota.size);
        if rows.min(large) > small { LARGE } else { SMALL }
    }
}

pub struct SlotPool {
    state: Mutex<PoolState>,
    returned: Condvar,
    /// The quotas while memory lasts.
    quotas: [Quota; 2],
    /// How many workers the model has.
    pub workers: AtomicUsize,
    networks: Arc<Networks>,
}

impl SlotPool {
    pub fn new(networks: Arc<Networks>) -> Self {
        let budget = networks.device.memory / MEMORY_PARTS;
        let quota = |mut size: usize, most: usize| {
            while size > SMALL_ROWS && StreamSlot::bytes(&networks, size) > budget {
                size = halved(size);
            }
            Quota { size, slots: (budget / StreamSlot::bytes(&networks, size)).clamp(1, most) }
        };
        let full = networks.device.multiprocessors * networks.kernels.tuning.rows_per_multiprocessor as usize;
        let full = full.clamp(SMALL_ROWS, MAX_ROWS).next_multiple_of(MIN_SIZE);
        let quotas = [quota(SMALL_ROWS, SMALL_SLOTS), quota(full, LARGE_SLOTS)];

        let group = |quota, smallest| SlotGroup { quota, smallest, count: 0, idle: Vec::new() };
        let groups = [group(quotas[SMALL], MIN_SIZE), group(quotas[LARGE], SMALL_ROWS)];
        let state = Mutex::new(PoolState { groups, oversized: false });
        Self { state, returned: Condvar::new(), quotas, workers: AtomicUsize::new(0), networks }
    }

    pub fn portion_rows(&self) -> usize {
        self.quotas[LARGE].size
    }

    fn lock(&self) -> MutexGuard<'_, PoolState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Lends a slot for work of `rows` rows, whose largest item has `least`. It may wait, so the caller must hold none.
    pub fn borrow(&self, rows: usize, least: usize) -> Result<Lease<'_>> {
        let mut state = self.lock();
        loop {
            let index = state.group_for(rows.max(least));
            let group = &mut state.groups[index];
            if least <= group.quota.size {
                match group.take(&self.networks) {
                    Ok(Some(slot)) => return Ok(Lease { slot: Some(slot), group: Some(index), pool: self }),
                    Ok(None) => {}
                    Err(Error::OutOfMemory(_)) if group.lower_quota() => continue,
                    Err(error) => return Err(error),
                }
            } else if !state.oversized {
                let size = least.next_power_of_two();
                match StreamSlot::new(&self.networks, size, size) {
                    Ok(slot) => {
                        state.oversized = true;
                        return Ok(Lease { slot: Some(slot), group: None, pool: self });
                    }
                    Err(Error::OutOfMemory(_)) if state.groups.iter_mut().any(SlotGroup::free_idle) => continue,
                    Err(error) => return Err(error),
                }
            }
            state = self.returned.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
    }

    /// Lends a second large slot to the holder of `first`, if one can be had without waiting.
    pub fn borrow_second(&self, first: &Lease<'_>) -> Result<Option<Lease<'_>>> {
        let group = &mut self.lock().groups[LARGE];
        if first.group != Some(LARGE) || first.size != group.quota.size {
            return Ok(None);
        }
        match group.take(&self.networks) {
            Ok(slot) => Ok(slot.map(|slot| Lease { slot: Some(slot), group: Some(LARGE), pool: self })),
            Err(Error::OutOfMemory(_)) if group.lower_quota() => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Restores the quotas, and makes every slot that the workers could want at once for work of up to `rows` rows.
    pub fn fill(&self, rows: usize) -> Result<()> {
        let (mut state, workers) = (self.lock(), self.workers.load(Ordering::Relaxed));
        for (group, quota) in state.groups.iter_mut().zip(self.quotas) {
            if group.quota.size != quota.size {
                group.free_idle();
            }
            group.quota = quota;
        }
        self.returned.notify_all();
        for index in [SMALL, LARGE] {
            while index <= state.group_for(rows) {
                let group = &mut state.groups[index];
                let each = if index == LARGE && rows > group.quota.size { 2 } else { 1 };
                if group.count >= each * workers {
                    break;
                }
                match group.grow(&self.networks) {
                    Ok(true) => {}
                    Ok(false) => break,
                    Err(Error::OutOfMemory(_)) if group.lower_quota() => {}
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(())
    }
}

/// A slot, which goes back to its pool on drop.
pub struct Lease<'a> {
    /// `None` only during the drop.
    slot: Option<StreamSlot>,
    /// `None` for an oversized slot.
    group: Option<usize>,
    pool: &'a SlotPool,
}

impl Deref for Lease<'_> {
    type Target = StreamSlot;

    fn deref(&self) -> &StreamSlot {
        self.slot.as_ref().expect("a lease has its slot")
    }
}

impl DerefMut for Lease<'_> {
    fn deref_mut(&mut self) -> &mut StreamSlot {
        self.slot.as_mut().expect("a lease has its slot")
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        let slot = self.slot.take().and_then(|mut slot| (self.group.is_some() && slot.reset()).then_some(slot));
        let mut state = self.pool.lock();
        match self.group.map(|index| &mut state.groups[index]) {
            Some(group) => match slot.filter(|slot| slot.size == group.quota.size) {
                Some(slot) => group.idle.push(slot),
                None => group.count -= 1,
            },
            None => state.oversized = false,
        }
        self.pool.returned.notify_all();
    }
}
