//! The stand-in can fail: each planted fault is caught. The kernels are in `tests/standin/planted.cu`.

use bytemuck::{Pod, Zeroable};
use half::f16;
use kid::backend::cuda::driver::{Device, Launch, Module, Ptr, Stream};
use kid::backend::cuda::kernels::FATBIN;

use crate::standin::{Driver, ORDERS, download, in_child, run};

const PTX: &str = "
    .entry planted(.param .align 8 .b8 p[16]) .maxntid 64
    .entry vector_read(.param .align 8 .b8 p[16]) .maxntid 64
    .entry one_mma(.param .align 8 .b8 p[16]) .maxntid 64
    .entry embed(.param .align 8 .b8 p[8]) .maxntid 128
    .global .align 4 .b8 tuning[12] = {1, 2, 3};
\0";

#[derive(Clone, Copy)]
enum Fault {
    None,
    NoBlockBarrier,
    NoWarpBarrier,
    DivergentBarrier,
    EarlyReturn,
    RaceBetweenBlocks,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Params {
    data: Ptr<u32>,
    fault: u32,
    offset: i32,
}

struct Fixture {
    stream: Stream,
    module: Module,
    data: Ptr<u32>,
    _driver: Driver,
}

impl Fixture {
    fn new(settings: &str) -> Self {
        let driver = Driver::with(settings);
        let device = Device::open(0).unwrap();
        let mut stream = Stream::new(&device).unwrap();
        // SAFETY: the text ends with a zero byte.
        let module = unsafe { Module::load(&device, PTX.as_bytes()).unwrap() };
        Self { data: stream.allocate(128).unwrap(), stream, module, _driver: driver }
    }

    fn launch(&self, name: &'static str, fault: Fault, offset: i32) -> Launch {
        let params = Params { data: self.data, fault: fault as u32, offset };
        Launch::new(self.module.function(name).unwrap(), [2, 1], 64, 512, params)
    }

    fn refusal(&self, launch: &Launch) -> String {
        run(&self.stream, launch).unwrap_err().to_string()
    }
}

/// Whether the planted kernel gives the right answer, under each order.
fn right_answers(fault: Fault) -> [bool; 3] {
    ORDERS.map(|order| {
        let gpu = Fixture::new(order);
        run(&gpu.stream, &gpu.launch("planted", fault, 0)).unwrap();
        download(&gpu.stream, gpu.data, 128).into_iter().eq((1..=64).chain(1..=64))
    })
}

/// The error for the planted kernel, once `spoil` has changed its launch.
fn refusal(settings: &str, fault: Fault, offset: i32, spoil: impl Fn(&mut Launch)) -> String {
    let gpu = Fixture::new(settings);
    let mut launch = gpu.launch("planted", fault, offset);
    spoil(&mut launch);
    gpu.refusal(&launch)
}

#[test]
fn a_sound_kernel_is_right_in_every_order() {
    assert_eq!(right_answers(Fault::None), [true; 3]);
}

#[test]
fn missing_barriers_give_wrong_answers() {
    assert_eq!(right_answers(Fault::NoBlockBarrier), [false; 3]);
    assert_eq!(right_answers(Fault::NoWarpBarrier), [false; 3]);
}

#[test]
fn a_race_that_one_order_hides_shows_in_another() {
    assert_eq!(right_answers(Fault::RaceBetweenBlocks)[..2], [true, false]);
}

#[test]
fn divergent_barriers_are_errors() {
    assert!(refusal("", Fault::DivergentBarrier, 0, |_| ()).contains("divergent barrier"));
    assert!(refusal("", Fault::EarlyReturn, 0, |_| ()).contains("thread 32 has returned"));
}

#[test]
fn an_access_just_outside_an_allocation_is_an_error() {
    assert!(refusal("order=0", Fault::None, 1, |_| ()).contains("illegal address in thread 63 of block 1"));
    assert!(refusal("order=1", Fault::None, -1, |_| ()).contains("illegal address in thread 0 of block 0"));
    assert!(refusal("", Fault::None, 0, |launch| launch.shared -= 16).contains("illegal address"));
}

#[test]
fn a_misaligned_vector_access_is_an_error() {
    let gpu = Fixture::new("");
    run(&gpu.stream, &gpu.launch("vector_read", Fault::None, 4)).unwrap();
    assert!(gpu.refusal(&gpu.launch("vector_read", Fault::None, 2)).contains("misaligned"));
}

#[test]
fn freed_memory_cannot_be_used() {
    let mut gpu = Fixture::new("");
    gpu.data = Stream::new(&Device::open(0).unwrap()).unwrap().allocate(128).unwrap();
    assert!(gpu.refusal(&gpu.launch("planted", Fault::None, 0)).contains("outside every live allocation"));
}

#[test]
fn launches_beyond_the_limits_are_refused() {
    assert!(refusal("", Fault::None, 0, |launch| launch.threads = 96).contains("too many threads"));
    assert!(refusal("", Fault::None, 0, |launch| launch.grid[1] = 65_536).contains("grid's size"));
    assert!(refusal("", Fault::None, 0, |launch| launch.grid[0] = 0).contains("grid's size"));
    assert!(refusal("", Fault::None, 0, |launch| launch.shared = 48 * 1024 + 1).contains("too much shared"));

    let gpu = Fixture::new("capability=75");
    let launch = Launch { shared: 64 * 1024, ..gpu.launch("planted", Fault::None, 0) };
    gpu.module.allow_shared(launch.function, 64 * 1024).unwrap();
    run(&gpu.stream, &launch).unwrap();
    assert!(gpu.module.allow_shared(launch.function, 64 * 1024 + 1).is_err());
}

#[test]
fn kernels_are_checked_against_the_ptx() {
    assert!(Fixture::new("").module.function("decode").unwrap_err().to_string().contains("not found"));
    assert!(Fixture::new("").module.function("embed").unwrap_err().to_string().contains("PTX and the source differ"));
    let gpu = Fixture::new("");
    let tuning = gpu.module.global::<[u32; 3]>(&gpu.stream, "tuning");
    assert!(tuning.unwrap_err().to_string().contains("differ in a constant"));
    drop(gpu);

    let _driver = Driver::with("capability=70");
    // SAFETY: the fatbin is whole.
    let loaded = unsafe { Module::load(&Device::open(0).unwrap(), FATBIN) };
    assert!(loaded.err().unwrap().to_string().contains("no kernel image"));
}

#[test]
fn fresh_memory_is_nan() {
    let gpu = Fixture::new("");
    assert!(download(&gpu.stream, gpu.data.cast::<f32>(), 128).iter().all(|number| number.is_nan()));
    assert!(download(&gpu.stream, gpu.data.cast::<f16>(), 256).iter().all(|number| number.is_nan()));
}

#[test]
fn the_host_cannot_follow_a_device_pointer() {
    let gpu = Fixture::new("");
    let address = bytemuck::cast::<_, u64>(gpu.data) as *const u32;
    // SAFETY: it is not: the read is meant to kill the child.
    let status = in_child(|| unsafe { address.read_volatile() } > 0);
    assert_eq!(status & 0x7f, 11, "the child should die of SIGSEGV");
}

#[test]
fn nothing_happens_before_a_synchronisation() {
    let gpu = Fixture::new("");
    let mut numbers = [0; 128];
    // SAFETY: the stand-in writes the array only within `synchronise`. The early read is the planted fault.
    unsafe {
        gpu.stream.launch(&gpu.launch("planted", Fault::None, 0)).unwrap();
        gpu.stream.copy_down(&mut numbers, gpu.data).unwrap();
    }
    assert_eq!(std::hint::black_box(&numbers)[5], 0);
    gpu.stream.synchronise().unwrap();
    assert_eq!(std::hint::black_box(&numbers)[5], 6);
}

/// The stand-in's `mma` is written from the PTX manual. This lays the operands out from a second source: the shapes
/// and strides that CUTLASS has for `SM80_16x8x16_F32F16F16F32_TN`, which give an index that runs down the columns.
#[test]
fn mma_fragments_are_laid_out_as_in_cutlass() {
    fn index(mut position: usize, shape: &[usize], strides: &[usize]) -> usize {
        let digit = |size: &usize| (position % size, position /= size).0;
        shape.iter().map(digit).zip(strides).map(|(digit, stride)| digit * stride).sum()
    }
    let a_at = |lane: usize, value: usize| index(lane + 32 * value, &[4, 8, 2, 2, 2], &[32, 1, 16, 8, 128]); // m + 16 k
    let b_at = |lane: usize, value: usize| index(lane + 32 * value, &[4, 8, 2, 2], &[16, 1, 8, 64]); // n + 8 k
    let c_at = |lane: usize, value: usize| index(lane + 32 * value, &[4, 8, 2, 2], &[32, 1, 16, 8]); // m + 16 n
    let number = |at: usize| (at * at % 257) as f32 - 128.0;

    let mut registers = Vec::<u8>::new();
    for lane in 0..32 {
        registers.extend((0..8).flat_map(|value| f16::from_f32(number(a_at(lane, value))).to_le_bytes()));
        registers.extend((0..4).flat_map(|value| number(c_at(lane, value)).to_le_bytes()));
        registers.extend((0..4).flat_map(|value| f16::from_f32(number(b_at(lane, value))).to_le_bytes()));
        registers.extend([0; 8]);
    }
    let mut gpu = Fixture::new("");
    gpu.data = gpu.stream.upload(&registers).unwrap().cast();
    run(&gpu.stream, &Launch { grid: [1, 1], threads: 32, ..gpu.launch("one_mma", Fault::None, 0) }).unwrap();

    for (lane, registers) in download(&gpu.stream, gpu.data.cast::<[f32; 12]>(), 32).iter().enumerate() {
        for value in 0..4 {
            let (at, got) = (c_at(lane, value), registers[4 + value]);
            let product: f32 = (0..16).map(|k| number(at % 16 + 16 * k) * number(at / 16 + 8 * k)).sum();
            assert_eq!(got, number(at) + product, "lane {lane}, value {value}");
        }
    }
}
