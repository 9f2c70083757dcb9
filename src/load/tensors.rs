//! Reads the tensors of a safetensors file, and checks the type, shape and numbers of each. Errors name the tensor.

use std::borrow::Cow;
use std::collections::BTreeMap;

use half::f16;
use half::slice::HalfFloatSliceExt;
use safetensors::tensor::{Metadata, TensorInfo};
use safetensors::{Dtype, SafeTensorError, SafeTensors};

use crate::network::Matrix;
use crate::network::vocabulary::{NameId, NameMap, Vocabulary};
use crate::{Error, Result};

/// A size that the file is free to choose, as long as it is not 0.
pub const ANY: usize = usize::MAX;

/// The tensors and the metadata of one file.
pub struct Tensors<'a> {
    header: Metadata,
    data: &'a [u8],
    /// The same data, if the file is in the program itself.
    lasting: Option<&'static [u8]>,
}

/// One tensor as it is stored.
pub struct Tensor<'a> {
    pub dtype: Dtype,
    pub shape: Vec<usize>,
    pub bytes: Cow<'a, [u8]>,
}

impl Tensor<'_> {
    /// A list of bytes.
    pub fn of_bytes(bytes: Vec<u8>) -> Self {
        Self { dtype: Dtype::U8, shape: vec![bytes.len()], bytes: bytes.into() }
    }
}

/// The error for a tensor that is not as it should be.
pub fn fault(name: &str, problem: impl std::fmt::Display) -> Error {
    Error::Model(format!("the tensor {name:?} {problem}"))
}

impl<'a> Tensors<'a> {
    /// Reads the header, and checks that the file is as long as it says.
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        const LENGTH_BYTES: usize = 8;
        if bytes.starts_with(b"version https://git-lfs") {
            return Err(Error::Model("it is a Git LFS pointer; fetch the file that it points to".into()));
        }
        let opens_well = bytes.get(LENGTH_BYTES) == Some(&b'{');
        let (header_length, header) = SafeTensors::read_metadata(bytes).map_err(|error| {
            Error::Model(match error {
                _ if bytes.is_empty() => "it is empty".into(),
                _ if !opens_well => "it is not a safetensors file".into(),
                SafeTensorError::MetadataIncompleteBuffer | SafeTensorError::InvalidHeaderLength => {
                    "it is truncated, or longer than its header says; fetch it again".into()
                }
                _ => format!("its header is damaged: {error}"),
            })
        })?;
        Ok(Self { header, data: &bytes[LENGTH_BYTES + header_length..], lasting: None })
    }

    /// Like [`new`](Self::new), for a file in the program itself, whose large tables need no copy.
    pub fn built_in(bytes: &'static [u8]) -> Result<Self> {
        let file = Tensors::new(bytes)?;
        Ok(Self { lasting: Some(file.data), ..file })
    }

    /// The names of all tensors.
    pub fn names(&self) -> Vec<String> {
        self.header.offset_keys()
    }

    /// Every tensor, by its name.
    pub fn all(&self) -> BTreeMap<String, Tensor<'a>> {
        let tensor = |TensorInfo { dtype, shape, data_offsets: (start, end) }: &TensorInfo| Tensor {
            dtype: *dtype,
            shape: shape.clone(),
            bytes: self.data[*start..*end].into(),
        };
        self.header.tensors().into_iter().map(|(name, info)| (name, tensor(info))).collect()
    }

    /// All of the metadata.
    pub fn settings(&self) -> BTreeMap<String, String> {
        self.header.metadata().clone().into_iter().flatten().collect()
    }

    /// One value of the metadata.
    pub fn setting(&self, key: &str) -> Option<&str> {
        self.header.metadata().as_ref()?.get(key).map(String::as_str)
    }

    /// Whether there is a tensor of this name.
    pub fn has(&self, name: &str) -> bool {
        self.header.info(name).is_some()
    }

    /// A tensor's shape, which must fit `wanted`.
    pub fn shape(&self, name: &str, wanted: &[usize]) -> Result<&[usize]> {
        Ok(&self.shaped(name, wanted)?.0.shape)
    }

    fn tensor(&self, name: &str) -> Result<(&TensorInfo, &'a [u8])> {
        let info = self.header.info(name).ok_or_else(|| fault(name, "is missing"))?;
        Ok((info, &self.data[info.data_offsets.0..info.data_offsets.1]))
    }

    /// A tensor as it is stored.
    pub fn bytes(&self, name: &str) -> Result<&'a [u8]> {
        Ok(self.tensor(name)?.1)
    }

    /// A tensor as it is stored, if there is one and the file is in the program itself.
    pub fn lasting(&self, name: &str) -> Option<&'static [u8]> {
        let (start, end) = self.header.info(name)?.data_offsets;
        Some(&self.lasting?[start..end])
    }

    fn shaped(&self, name: &str, shape: &[usize]) -> Result<(&TensorInfo, &'a [u8])> {
        let (info, bytes) = self.tensor(name)?;
        let fits = |(&found, &wanted): (&usize, &usize)| found == wanted || (wanted == ANY && found > 0);
        if info.shape.len() != shape.len() || !info.shape.iter().zip(shape).all(fits) {
            let wanted: Vec<_> = shape.iter().map(|&n| if n == ANY { "any".into() } else { n.to_string() }).collect();
            return Err(fault(name, format!("has the shape {:?}, not [{}]", info.shape, wanted.join(", "))));
        }
        Ok((info, bytes))
    }

    /// Numbers stored as f16 or f32. They must be in f16's range, so that every device can hold them.
    fn numbers(&self, name: &str, shape: &[usize]) -> Result<(&[usize], Vec<f32>)> {
        let (info, bytes) = self.shaped(name, shape)?;
        let numbers = match info.dtype {
            Dtype::F16 => match bytemuck::try_cast_slice::<u8, f16>(bytes) {
                Ok(aligned) => aligned.to_f32_vec(),
                Err(_) => bytemuck::pod_collect_to_vec::<u8, f16>(bytes).to_f32_vec(),
            },
            Dtype::F32 => {
                bytemuck::try_cast_slice(bytes).map_or_else(|_| bytemuck::pod_collect_to_vec(bytes), Vec::from)
            }
            other => return Err(fault(name, format!("has the type {other}, not F16 or F32"))),
        };
        let sound = |number: &f32| number.abs() <= f16::MAX.to_f32_const();
        // A fold vectorises, and a search does not.
        if !numbers.iter().fold(true, |all, number| all & sound(number)) {
            let at = numbers.iter().take_while(|number| sound(number)).count();
            return Err(fault(name, format!("holds {} at index {at}", numbers[at])));
        }
        Ok((&info.shape, numbers))
    }

    /// A list of numbers.
    pub fn vector(&self, name: &str, length: usize) -> Result<Vec<f32>> {
        Ok(self.numbers(name, &[length])?.1)
    }

    /// A matrix.
    pub fn matrix(&self, name: &str, rows: usize, columns: usize) -> Result<Matrix> {
        let (shape, data) = self.numbers(name, &[rows, columns])?;
        Ok(Matrix { rows: shape[0], columns: shape[1], data })
    }

    /// A matrix with a row for each line of `{name}.names`, and those names.
    pub fn table(&self, name: &str, columns: usize) -> Result<(Matrix, Vocabulary)> {
        let rows = self.rows(name)?;
        Ok((self.matrix(name, rows.count(), columns)?, rows))
    }

    /// A matrix of int8 that outlives the file, and its width.
    pub fn int8(&self, name: &str, rows: usize) -> Result<(Cow<'static, [i8]>, usize)> {
        let (TensorInfo { dtype, shape, .. }, bytes) = self.shaped(name, &[rows, ANY])?;
        if *dtype != Dtype::I8 {
            return Err(fault(name, format!("has the type {dtype}, not I8")));
        }
        let numbers = match self.lasting(name) {
            Some(bytes) => Cow::Borrowed(bytemuck::cast_slice(bytes)),
            None => Cow::Owned(bytemuck::cast_slice(bytes).to_vec()),
        };
        Ok((numbers, shape[1]))
    }

    /// Text, stored as its UTF-8 bytes.
    pub fn text(&self, name: &str) -> Result<&'a str> {
        match self.tensor(name)? {
            (info, _) if info.dtype != Dtype::U8 => Err(fault(name, format!("has the type {}, not U8", info.dtype))),
            (_, bytes) => std::str::from_utf8(bytes).map_err(|error| fault(name, format!("is not text: {error}"))),
        }
    }

    /// Text with a line feed after each item.
    pub fn lines(&self, name: &str) -> Result<impl Iterator<Item = &'a str> + use<'a>> {
        Ok(self.text(name)?.split_terminator('\n'))
    }

    /// The lines of `{name}.names`, which name the rows of a table that has at least row 0.
    pub fn rows(&self, name: &str) -> Result<Vocabulary> {
        let name = format!("{name}.names");
        let rows = Vocabulary::new(self.lines(&name)?);
        if rows.count() == 0 { Err(fault(&name, "is empty")) } else { Ok(rows) }
    }

    /// The lines of `{name}.names`, each with its number from `{name}.weights`.
    pub fn weighted(&self, name: &str) -> Result<NameMap<f32>> {
        let names: Vec<_> = self.lines(&format!("{name}.names"))?.map(NameId::of).collect();
        let weights = self.vector(&format!("{name}.weights"), names.len())?;
        Ok(names.into_iter().zip(weights).rev().collect())
    }
}
