//! From input to frames, with the bundled model.

use criterion::{BatchSize, Criterion, Throughput};
use kid::{Device, GivenTarget, Input, Model, ModelOptions, Options, Parser, Tokenized};

const SAMPLE: &str = include_str!("../../src/cli/bench/sample.txt");

fn parser() -> Parser {
    let model = Model::bundled_with(ModelOptions { device: Device::Cpu, ..ModelOptions::default() });
    model.and_then(|model| model.parser(Options::default())).expect("the bundled model opens")
}

/// Plain text, in which the parser finds its own targets.
pub fn text(criterion: &mut Criterion) {
    let mut parser = parser();
    let inputs: Vec<_> = SAMPLE.lines().map(|line| Input::Text(line.into())).collect();
    let mut group = criterion.benchmark_group("text");
    group.throughput(Throughput::Elements(inputs.len() as u64));
    group.bench_function("one_by_one", |bencher| {
        bencher.iter(|| inputs.iter().map(|input| parser.parse_input(input)).collect::<Vec<_>>());
    });
    group.bench_function("bulk", |bencher| bencher.iter(|| parser.parse_batch(&inputs)));

    // The part of a parse that gives statuses, reports and macroroles.
    let mut sentences = parser.parse(SAMPLE).expect("the sample parses");
    let frames = sentences.iter_mut().flat_map(|sentence| &mut sentence.frames);
    frames.flat_map(|frame| &mut frame.elements).for_each(|element| element.macrorole = None);
    let roles = &parser.model().contents().user_roles;
    let annotate = |all: &mut Vec<_>| all.iter_mut().for_each(|sentence| kid::events::annotate(sentence, roles));
    group.bench_function("events", |bencher| {
        bencher.iter_batched_ref(|| sentences.clone(), annotate, BatchSize::PerIteration)
    });
}

/// One sentence a call, by its length and its number of targets.
pub fn by_shape(criterion: &mut Criterion) {
    let mut parser = parser();
    let words: Vec<_> = SAMPLE.split([' ', '\n', '.', ',']).filter(|word| !word.is_empty()).collect();
    let mut group = criterion.benchmark_group("latency");
    for (length, targets) in [(5, 1), (10, 2), (20, 1), (20, 5), (20, 10), (40, 5), (40, 10), (80, 20), (200, 40)] {
        let mut sentence = Tokenized::new(words[..length].iter().copied());
        let known = (0..length).filter(|&token| !parser.model().senses(words[token]).is_empty());
        sentence.targets = Some(known.cycle().take(targets).map(|token| GivenTarget::new([token])).collect());
        let input = Input::Tokens(sentence);
        group.bench_function(format!("{length}_tokens/{targets}_targets"), |bencher| {
            bencher.iter(|| parser.parse_input(&input));
        });
    }
}
