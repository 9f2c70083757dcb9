//! Models, and the options that they are opened with.

use std::ffi::{CString, c_char, c_void};
use std::ptr;
use std::sync::OnceLock;

use kid::{Model, ModelOptions};

use crate::borrow;
use crate::status::{c_string, create, fill, guard, kid_error, kid_status, required};

/// How a model is opened. Where one is taken, NULL means the defaults.
pub struct kid_model_options(ModelOptions);

/// A trained model on a device.
pub struct kid_model {
    pub(crate) model: Model,
    info: OnceLock<InfoStrings>,
}

/// Which model it is, and what it runs on. The strings end with a NUL, and live as long as the `kid_model`.
#[repr(C)]
pub struct kid_info {
    /// The library's release.
    pub version: *const c_char,
    /// The SHA-256 of the model file, in hexadecimal.
    pub sha256: *const c_char,
    /// "cpu", "cuda:N" or "reference".
    pub device: *const c_char,
    /// "f32", "f16" or "int8".
    pub precision: *const c_char,
    /// The instruction set, or the GPU's name.
    pub hardware: *const c_char,
    /// Why "auto" did not take CUDA, or NULL.
    pub fallback: *const c_char,
}

struct InfoStrings {
    fields: [CString; 5],
    fallback: Option<CString>,
}

impl From<Model> for kid_model {
    fn from(model: Model) -> Self {
        Self { model, info: OnceLock::new() }
    }
}

fn or_default(options: Option<&kid_model_options>) -> ModelOptions {
    options.map(|options| options.0.clone()).unwrap_or_default()
}

/// Makes model options with the defaults: the best device, at its fastest precision. It never returns NULL.
#[unsafe(no_mangle)]
pub extern "C" fn kid_model_options_new() -> Box<kid_model_options> {
    Box::new(kid_model_options(ModelOptions::default()))
}

/// Chooses the device: "auto", "cpu", "cuda", "cuda:N" or "reference".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kid_model_options_set_device(
    options: Option<&mut kid_model_options>,
    device: *const c_char,
    error: Option<&mut *mut kid_error>,
) -> kid_status {
    guard(error, || {
        // SAFETY: the caller follows the header's rules.
        required(options, "options")?.0.device = unsafe { borrow::setting(device, "device") }?.parse()?;
        Ok(())
    })
}

/// Chooses the precision: "auto", "f32" or "int8" on the CPU, or "f16" on CUDA.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kid_model_options_set_precision(
    options: Option<&mut kid_model_options>,
    precision: *const c_char,
    error: Option<&mut *mut kid_error>,
) -> kid_status {
    guard(error, || {
        // SAFETY: the caller follows the header's rules.
        required(options, "options")?.0.precision = unsafe { borrow::setting(precision, "precision") }?.parse()?;
        Ok(())
    })
}

/// Names a JSON file of your own frames, or none with NULL. It is read when the model is opened.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kid_model_options_set_frames(
    options: Option<&mut kid_model_options>,
    path: *const c_char,
    error: Option<&mut *mut kid_error>,
) -> kid_status {
    guard(error, || {
        // SAFETY: the caller follows the header's rules.
        required(options, "options")?.0.frames = unsafe { borrow::path(path) };
        Ok(())
    })
}

/// For KID (BERT), names a folder with BERT's model.safetensors and vocab.txt. With NULL, the default, it is the folder
/// in the variable KID_BERT, and else the Hugging Face cache, into which opening the model downloads them on first use.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kid_model_options_set_bert(
    options: Option<&mut kid_model_options>,
    folder: *const c_char,
    error: Option<&mut *mut kid_error>,
) -> kid_status {
    guard(error, || {
        // SAFETY: the caller follows the header's rules.
        required(options, "options")?.0.bert = unsafe { borrow::path(folder) };
        Ok(())
    })
}

/// Frees model options. Models that were opened with them do not need them.
#[unsafe(no_mangle)]
pub extern "C" fn kid_model_options_free(options: Option<Box<kid_model_options>>) {
    drop(options);
}

/// Opens a model file, or the bundled model if `path` is NULL, on the best device. Once this returns, the file may be
/// changed or removed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kid_model_open(
    path: *const c_char,
    model: Option<&mut *mut kid_model>,
    error: Option<&mut *mut kid_error>,
) -> kid_status {
    // SAFETY: the caller follows the header's rules.
    unsafe { kid_model_open_with(path, None, model, error) }
}

/// Like `kid_model_open`, with options.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kid_model_open_with(
    path: *const c_char,
    options: Option<&kid_model_options>,
    model: Option<&mut *mut kid_model>,
    error: Option<&mut *mut kid_error>,
) -> kid_status {
    create(model, "model", error, || {
        // SAFETY: the caller follows the header's rules.
        let opened = match unsafe { borrow::path(path) } {
            Some(path) => Model::open_with(path, or_default(options)),
            None => Model::bundled_with(or_default(options)),
        };
        Ok(opened?.into())
    })
}

/// Opens a model from the bytes of its file, at any alignment, and keeps no pointer to them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kid_model_open_memory(
    bytes: *const c_void,
    length: usize,
    options: Option<&kid_model_options>,
    model: Option<&mut *mut kid_model>,
    error: Option<&mut *mut kid_error>,
) -> kid_status {
    create(model, "model", error, || {
        // SAFETY: the caller follows the header's rules.
        let bytes = unsafe { borrow::array(bytes.cast::<u8>(), length, "bytes") }?;
        Ok(Model::from_bytes(bytes, or_default(options))?.into())
    })
}

/// Tells which model it is, and what it runs on.
#[unsafe(no_mangle)]
pub extern "C" fn kid_model_info(model: Option<&kid_model>, out: Option<&mut kid_info>) -> kid_status {
    fill(out, || {
        let kid_model { model, info } = model?;
        let InfoStrings { fields, fallback } = info.get_or_init(|| {
            let info = model.info();
            let (device, precision) = (info.device.to_string(), info.precision.to_string());
            InfoStrings {
                fields: [info.version, &info.sha256, &device, &precision, &info.hardware].map(c_string),
                fallback: info.fallback.as_deref().map(c_string),
            }
        });
        let [version, sha256, device, precision, hardware] = fields.each_ref().map(|field| field.as_ptr());
        let fallback = fallback.as_ref().map_or(ptr::null(), |cause| cause.as_ptr());
        Some(kid_info { version, sha256, device, precision, hardware, fallback })
    })
}

/// Gives up this handle. The model itself lives until its last parser is freed too.
#[unsafe(no_mangle)]
pub extern "C" fn kid_model_free(model: Option<Box<kid_model>>) {
    drop(model);
}
