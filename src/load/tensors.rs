//! Reads the tensors of a safetensors file, and checks the type, shape and numbers of each. Errors name the tensor.

use half::f16;
use half::slice::HalfFloatSliceExt;
use safetensors::tensor::{Metadata, TensorInfo};
use safetensors::{Dtype, SafeTensorError, SafeTensors};

use super::borrow::Loan;
use crate::network::Matrix;
use crate::network::vocabulary::{Vocabulary, Weights};
use crate::{Error, Result};

/// A size that the file is free to choose, as long as it is not 0.
pub const ANY: usize = usize::MAX;

/// The tensors and the metadata of one file.
pub struct Tensors<'a> {
    header: Metadata,
    data: &'a [u8],
    loan: Option<Box<Loan>>,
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
        Ok(Self { header, data: &bytes[LENGTH_BYTES + header_length..], loan: None })
    }

    /// Adds what the file borrows from the bundled model, which then reads as if it were the file's own.
    pub fn with_borrowed(self) -> Result<Self> {
        Ok(Self { loan: Loan::ask(&self)?.map(Box::new), ..self })
    }

    /// The bundled model, if the tensor or setting `name` is borrowed from it.
    pub fn lender_of(&self, name: &str) -> Option<&Tensors<'static>> {
        self.loan.as_ref()?.lender_of(name)
    }

    /// The names of the file's own tensors.
    pub fn names(&self) -> Vec<String> {
        self.header.offset_keys()
    }

    /// One value of the metadata.
    pub fn setting(&self, key: &str) -> Option<&str> {
        self.lender_of(key).unwrap_or(self).header.metadata().as_ref()?.get(key).map(String::as_str)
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
        let Self { header, data, .. } = self.lender_of(name).unwrap_or(self);
        let info = header.info(name).ok_or_else(|| fault(name, "is missing"))?;
        Ok((info, &data[info.data_offsets.0..info.data_offsets.1]))
    }

    /// A tensor as it is stored.
    pub fn bytes(&self, name: &str) -> Result<&'a [u8]> {
        Ok(self.tensor(name)?.1)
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

    /// A matrix of int8, and its width.
    pub fn int8(&self, name: &str, rows: usize) -> Result<(&'a [i8], usize)> {
        match self.shaped(name, &[rows, ANY])? {
            (info, bytes) if info.dtype == Dtype::I8 => Ok((bytemuck::cast_slice(bytes), info.shape[1])),
            (info, _) => Err(fault(name, format!("has the type {}, not I8", info.dtype))),
        }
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
    pub fn weighted(&self, name: &str) -> Result<Weights> {
        let names = Vocabulary::new(self.lines(&format!("{name}.names"))?);
        Ok(Weights { numbers: self.vector(&format!("{name}.weights"), names.count())?, names })
    }
}
