//! The first link of the chain of trust: the reference gives PyTorch's answers, which `training/tests/tiny.py` wrote.
//! These files are also the samples of format version 1, which every release must open.

use kid::backend::{Batch, Candidate, Decision, Step, Tagged, verify};
use kid::framenet::FrameId;
use kid::load::Contents;
use serde::Deserialize;

#[derive(Deserialize)]
struct Sentence {
    tokens: Vec<(u32, [u32; 4])>,
    heads: Vec<Option<usize>>,
    tagged: Vec<(u32, u32, f32)>,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
struct Target {
    span: [usize; 2],
    places: Vec<u8>,
    candidates: Vec<u32>,
    priors: Vec<f32>,
    frame: u32,
    probability: f32,
    steps: Vec<([u32; 3], [f32; 3])>,
}

fn decision(target: &Target) -> Decision {
    let mut decision = Decision { frame: FrameId(target.frame), probability: target.probability, ..Default::default() };
    for &([start, end, role], [start_probability, end_probability, role_probability]) in &target.steps {
        decision.steps[decision.step_count as usize] =
            Step { start, end, role, start_probability, end_probability, role_probability };
        decision.step_count += 1;
    }
    decision
}

#[test]
fn the_reference_gives_pytorchs_answers_for_both_target_layers() {
    for path in [0, 1].map(super::tiny_path) {
        let model = Contents::read(&std::fs::read(&path).unwrap(), Default::default()).unwrap();
        let (mut batch, mut tagged, mut decisions) = (Batch::default(), Vec::new(), Vec::new());
        for line in std::fs::read_to_string(path.with_extension("jsonl")).unwrap().lines() {
            let sentence: Sentence = serde_json::from_str(line).unwrap();
            batch.push_sentence(sentence.tokens, &sentence.heads);
            tagged.extend(sentence.tagged.iter().map(|&(tag, head, p)| Tagged { tag, head, head_probability: p }));
            for target in &sentence.targets {
                let candidates = target.candidates.iter().zip(&target.priors);
                let candidates: Vec<_> =
                    candidates.map(|(&f, &prior)| Candidate { frame: FrameId(f), prior }).collect();
                batch.push_target(target.span[0], target.span[1], &target.places, &candidates);
                decisions.push(decision(target));
            }
        }
        let tags = verify::tags(&model.network, &batch.tokens, &tagged);
        assert!(tags.within(1e-5) && tags.choices == 2 * 63, "{path:?}: {tags:?}");
        let frames = verify::decisions(&model.network, &batch, &decisions);
        assert!(frames.within(1e-4) && frames.choices > 60, "{path:?}: {frames:?}");
    }
}
