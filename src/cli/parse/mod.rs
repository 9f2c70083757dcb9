//! `kid-infer [PATHS...]`: parses files, folders or standard input.
//!
//! One thread reads ([`inputs`]), several parse and render ([`pipeline`], [`render`]), and the calling thread writes
//! their blocks in input order ([`output`]).

mod args;
mod checkpoint;
mod console;
mod inputs;
mod interrupt;
mod output;
mod pipeline;
mod queue;
mod render;

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};

pub use args::{Args, SelectionArgs};
use checkpoint::{Fingerprint, Tally};
use console::Console;
use inputs::Inputs;
use interrupt::Interrupt;
use output::{Destination, Output};
use pipeline::{Event, Pipeline};

use super::say;
use crate::formats::write::{Format, Glossary, Writer};
use crate::{Device, Error, Model, Precision, Result};

pub fn run(args: &Args) -> Result<ExitCode> {
    let destination = Destination::new(args.output.output.as_deref())?;
    let format = destination.format(args.output.format)?;
    let inputs = Inputs::new(args, &destination)?;
    let typed = inputs.has_standard_input() && io::stdin().is_terminal();

    let mut model_args = args.model.clone();
    let only_cuda_has_it = model_args.precision == Precision::F16;
    if model_args.device == Device::Auto && (typed || args.input.text.is_some()) && !only_cuda_has_it {
        model_args.device = Device::Cpu;
    }
    // The process ends with this call, and taking the model apart first would only delay that.
    let model = std::mem::ManuallyDrop::new(model_args.open()?);
    let parser = args.selection.parser(&model)?;
    let writer = writer(args, format, &inputs, &destination, &model);

    let mut console = Console::new(&destination, typed);
    let survey = inputs.survey(destination.file().is_some(), &console)?;
    let fingerprint = survey.digest.map(|input| Fingerprint::new(input, args, format, &model)).transpose()?;
    let (mut output, mut tally) = Output::open(destination, fingerprint, args.output.resume)?;
    let interrupt = Interrupt::catch(output.is_file());
    console.start(survey.bytes, &tally);

    let mut pipeline = Pipeline::start(inputs, tally, parser, &args.selection, model_args.threads(), writer.clone())?;
    let ended = write_all(&mut pipeline, &writer, &mut output, &mut tally, &interrupt, &console);
    console.finish();
    match ended {
        Ok(()) => {
            console.summarise(&tally);
            Ok(ExitCode::from(u8::from(tally.errors > 0)))
        }
        Err(halt) => halt.report(output, &tally, typed),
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
    }
}

/// Why a run ended before its input did.
enum Halt {
    Write(io::Error),
    Failed(Error),
    Interrupted(ExitCode),
}

impl Halt {
    fn report(self, output: Output, done: &Tally, typed: bool) -> Result<ExitCode> {
        match self {
            Self::Write(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(ExitCode::SUCCESS),
            Self::Write(cause) => {
                let (name, cure) = (output.name(), output::cure(&cause));
                Err(Error::Input(format!("cannot write {name}: {cause}{cure}{}", output.abandon(done))))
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

/// `tally` always describes what is in `output`.
fn write_all(
    pipeline: &mut Pipeline,
    writer: &Writer,
    output: &mut Output,
    tally: &mut Tally,
    interrupt: &Interrupt,
    console: &Console,
) -> Result<(), Halt> {
    // The header goes out with the first block, so that a run that cannot start writes nothing.
    let mut margin = Vec::new();
    if tally.bytes == 0 {
        writer.header(&mut margin);
    }
    loop {
        if let Some(status) = interrupt.status() {
            return Err(Halt::Interrupted(status));
        }
        match pipeline.next().map_err(Halt::Failed)? {
            Event::Block(mut block) => {
                block.bytes.splice(..0, margin.drain(..));
                output.append(&block.bytes).map_err(Halt::Write)?;
                tally.add(&block);
                console.show(&block.messages, tally);
            }
            Event::Waiting => {}
            Event::End => break,
        }
        output.save_now_and_then(tally).map_err(Halt::Write)?;
    }
    writer.footer(&mut margin);
    output.append(&margin).and_then(|()| output.finish()).map_err(Halt::Write)
}
