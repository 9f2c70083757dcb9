//! `kid-infer [PATHS...]`: parses files, folders or standard input.
//!
//! One thread reads ([`feed`]), several parse and render ([`pipeline`], [`block`]), and the calling thread writes
//! their blocks in input order ([`output`]).

mod args;
mod block;
mod checkpoint;
mod console;
mod destination;
mod feed;
mod input_file;
mod inputs;
mod interrupt;
mod output;
mod paths;
mod pipeline;
mod queue;
mod survey;
mod task;
mod totals;

use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::sync::Arc;

use anstream::{AutoStream, ColorChoice};

pub use args::{Args, SelectionArgs};
use checkpoint::Fingerprint;
use console::Console;
use destination::Destination;
use inputs::{Inputs, Program};
use interrupt::Interrupt;
use output::Output;
use pipeline::{Next, Pipeline};
use survey::Survey;
use totals::Totals;

use super::say;
use crate::formats::write::{Format, Glossary, Writer};
use crate::{Device, Error, Model, Precision, Result};

pub fn run(args: &Args, program: Program) -> Result<ExitCode> {
    let destination = Destination::new(args.output.output.as_deref())?;
    let format = destination.format(args.output.format)?;
    let mut inputs = Inputs::new(args, &destination, program)?;
    let typed = inputs.has_standard_input() && io::stdin().is_terminal();

    let mut model_args = args.model.clone();
    let only_cuda_has_it = model_args.precision == Precision::F16;
    if model_args.device == Device::Auto && (typed || args.input.text.is_some()) && !only_cuda_has_it {
        model_args.device = Device::Cpu;
    }
    // The process ends with this call, and taking the model apart first would only delay that.
    let model = std::mem::ManuallyDrop::new(model_args.open()?);
    let parser = args.selection.parser(&model)?;
    let writer = Arc::new(writer(args, format, &inputs, &destination, &model));

    let mut console = Console::new(&destination, typed);
    let resumable = destination.file().is_some();
    let survey = if resumable || console.has_bar() {
        Survey::new(&inputs, resumable, |files| console.listing(files))?
    } else {
        Survey::default()
    };
    let run = survey.digest.map(|digest| Fingerprint::new(digest, &inputs.names, args, format, &model)).transpose()?;
    let (mut output, mut totals) = Output::open(destination, format, run, args.output.resume)?;
    if let Some(names) = output.input_names().filter(|names| names.len() == inputs.names.len()) {
        inputs.names = names.to_vec();
    }
    let interrupt = Interrupt::catch(output.is_file());
    console.start(survey.bytes, &totals);

    let mut pipeline = Pipeline::start(inputs, totals.pieces, parser, &args.selection, model_args.threads(), &writer)?;
    let ended = write_all(&mut pipeline, &writer, &mut output, &mut totals, &interrupt, &console);
    console.finish();
    match ended {
        Ok(()) => {
            console.summarise(&totals);
            Ok(ExitCode::from(u8::from(totals.errors > 0)))
        }
        Err(halt) => halt.report(output, &totals, typed),
    }
}

fn writer(args: &Args, format: Format, inputs: &Inputs, destination: &Destination, model: &Model) -> Writer {
    let explains = matches!(format, Format::Pretty | Format::Html);
    Writer {
        format,
        syntax: args.output.syntax,
        colour: matches!(destination, Destination::Standard) && AutoStream::choice(&io::stdout()) != ColorChoice::Never,
        files: inputs.are_several(),
        keep: args.input.settings().columns.keep,
        glossary: if explains { Glossary::new(model.ontology()) } else { Glossary::default() },
        selection: args.selection.narrowing(),
    }
}

/// Why a run ended before its input did.
enum Halt {
    Write(io::Error),
    Failed(Error),
    Interrupted(ExitCode),
}

impl Halt {
    fn report(self, output: Output, done: &Totals, typed: bool) -> Result<ExitCode> {
        match self {
            Self::Write(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(ExitCode::SUCCESS),
            Self::Write(cause) => {
                let (name, hint) = (output.name(), output::hint(&cause));
                Err(Error::Input(format!("cannot write {name}: {cause}{hint}{}", output.abandon(done))))
            }
            Self::Failed(error) if done.pieces == 0 => {
                output.discard();
                Err(error)
            }
            Self::Failed(error) => Err(Error::Input(format!("{error}{}", output.abandon(done)))),
            Self::Interrupted(status) => {
                if output.is_file() || !typed {
                    say(format_args!("interrupted after {done}{}", output.abandon(done)));
                }
                Ok(status)
            }
        }
    }
}

/// `totals` always describes what is in `output`.
fn write_all(
    pipeline: &mut Pipeline,
    writer: &Writer,
    output: &mut Output,
    totals: &mut Totals,
    interrupt: &Interrupt,
    console: &Console,
) -> Result<(), Halt> {
    // The header goes out with the first block, so that a run that cannot start writes nothing.
    let mut pending = Vec::new();
    if output.is_empty().map_err(Halt::Write)? {
        writer.header(&mut pending);
    }
    loop {
        if let Some(status) = interrupt.status() {
            return Err(Halt::Interrupted(status));
        }
        match pipeline.next().map_err(Halt::Failed)? {
            Next::Block(block) => {
                let header = std::mem::take(&mut pending);
                let write = |out: &mut dyn io::Write| {
                    out.write_all(&header)?;
                    block.write(out, writer, totals.sentences)
                };
                output.append(write).map_err(Halt::Write)?;
                totals.add(&block.totals);
                console.show(&block.messages, totals);
            }
            Next::Waiting => {}
            Next::End => break,
        }
        output.save_now_and_then(totals).map_err(Halt::Write)?;
    }
    writer.footer(&mut pending);
    output.append(|out| out.write_all(&pending)).and_then(|()| output.finish()).map_err(Halt::Write)
}
