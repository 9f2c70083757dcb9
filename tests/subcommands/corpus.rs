//! `corpus`, on a tiny FrameNet that was made up for these tests.

use std::io::Write;

use serde_json::{Value, json};

use crate::{Folder, assert_refused, output};

const COOKING: &str = r#"<frame name="Cooking" xmlns="http://framenet.icsi.berkeley.edu">
  <definition>&lt;def-root&gt;A &lt;fen&gt;Cook&lt;/fen&gt; makes Food. &lt;ex&gt;I cook.&lt;/ex&gt;&lt;/def-root&gt;</definition>
  <FE name="Cook" coreType="Core"><definition>The Cook makes the &lt;fen&gt;Food&lt;/fen&gt;.</definition></FE>
  <FE name="Food" coreType="Peripheral"><definition>What is made.</definition></FE>
  <FE name="Food" coreType="Core"><definition>The same name again.</definition></FE>
  <lexUnit name="whip up.v"><lexeme order="2" breakBefore="true" name="up"/><lexeme order="1" name="whip"/></lexUnit>
</frame>"#;

const RELATIONS: &str = r#"<frameRelations><frameRelationType name="Inheritance">
  <frameRelation superFrameName="Making" subFrameName="Cooking">
    <FERelation superFEName="Maker" subFEName="Cook"/><FERelation superFEName="Gone" subFEName="Food"/>
  </frameRelation>
  <frameRelation superFrameName="Making" subFrameName="Test35"/>
</frameRelationType></frameRelations>"#;

/// A sentence with one annotation set. Labels are a name, a start and an inclusive end.
fn sentence(text: &str, set: &str, targets: &[(usize, usize)], elements: &[(&str, usize, usize)]) -> String {
    let label = |name: &str, start, end| format!(r#"<label name="{name}" start="{start}" end="{end}"/>"#);
    let targets: String = targets.iter().map(|&(start, end)| label("Target", start, end)).collect();
    let elements: String = elements.iter().map(|&(name, start, end)| label(name, start, end)).collect();
    format!(
        r#"<sentence ID="{}"><text>{text}</text><annotationSet {set}>
          <layer name="Target" rank="1">{targets}</layer>
          <layer name="FE" rank="1">{elements}<label name="Food" itype="INI"/></layer>
          <layer name="FE" rank="2"><label name="Cook" start="0" end="99"/></layer>
        </annotationSet></sentence>"#,
        text.chars().count()
    )
}

fn files() -> Vec<(&'static str, String)> {
    let manual = r#"status="MANUAL" frameName="Cooking" luName="whip up.v""#;
    let unannotated = &manual.replace("MANUAL", "UNANN");
    let document = |sentences: &[String]| format!("<fullTextAnnotation>{}</fullTextAnnotation>", sentences.concat());
    let unit = |name: &str, sentences: &[String]| {
        format!(r#"<lexUnit name="{name}" frame="Cooking"><subCorpus>{}</subCorpus></lexUnit>"#, sentences.concat())
    };
    let broken = [("Food", 14, 16), ("Cook", 0, 2), ("Food", 0, 1), ("Oven", 18, 19), ("Food", 50, 60)];
    let train = [
        sentence("Zoë  whipped soup up .", manual, &[(18, 19), (5, 11)], &broken),
        sentence("Nobody cooked .", unannotated, &[(7, 12)], &[]),
        sentence("A test .", r#"frameName="Test35" luName="test.n""#, &[(2, 5)], &[]),
    ];
    let dev = [sentence("We do n't bake .", manual, &[(10, 13)], &[]), sentence("Hm .", unannotated, &[(0, 1)], &[])];
    let bake = sentence("I bake and fry .", "", &[(2, 5)], &[("Cook", 0, 0)]);
    vec![
        ("frRelation.xml", RELATIONS.into()),
        ("frame/Cooking.xml", COOKING.into()),
        ("frame/Making.xml", r#"<frame name="Making"><FE name="Maker" coreType="Core"/></frame>"#.into()),
        ("frame/Test35.xml", r#"<frame name="Test35"/>"#.into()),
        ("frame/frame.xsl", "not a frame".into()),
        ("fulltext/Home__Kitchen.xml", document(&train)),
        ("fulltext/KBEval__MIT.xml", document(&dev)),
        ("fulltext/KBEval__atm.xml", document(&[sentence("They stew .", unannotated, &[(5, 8)], &[])])),
        ("lu/lu1.xml", unit("bake.v", &[bake.clone(), bake, sentence("WE DON'T BAKE!", "", &[(9, 12)], &[])])),
        ("lu/lu2.xml", unit("fry.v", &[sentence("I bake and fry . ", "", &[(11, 13)], &[])])),
    ]
}

fn release() -> Folder {
    let folder = Folder::new();
    for (name, xml) in files() {
        folder.write(&format!("framenet/{name}"), &xml);
    }
    folder
}

/// The folder, with the corpus in `out`, and what was printed.
fn converted(more: &[&str]) -> (Folder, String) {
    let folder = release();
    let printed = output(&[&["corpus", &folder.path("framenet"), "--out", &folder.path("out")], more].concat());
    (folder, printed)
}

fn records(folder: &Folder, name: &str) -> Vec<Value> {
    folder.read(&format!("out/{name}")).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn character_labels_become_token_spans_and_broken_ones_are_counted() {
    let (folder, printed) = converted(&[]);
    let elements = json!([{"name": "Cook", "span": [0, 1]}, {"name": "Food", "span": [2, 3]}]);
    let frame = json!({"name": "Cooking", "lu": "whip up.v", "target": {"tokens": [1, 3]}, "elements": elements});
    let tokens = ["Zoë", "whipped", "soup", "up", "."];
    let expected = json!({"id": "22", "document": "Home__Kitchen", "tokens": tokens, "frames": [frame]});
    assert_eq!(records(&folder, "train.jsonl"), [expected]);
    for note in [
        "2 repaired",
        "1 dropped: labels without",
        "1 dropped: elements that overlap",
        "1 dropped: elements that their",
    ] {
        assert!(printed.contains(note), "{printed}");
    }
}

#[test]
fn documents_are_split_by_name_and_only_test_keeps_unannotated_sets() {
    let (folder, _) = converted(&[]);
    let first_words =
        |name| records(&folder, name).iter().map(|record| record["tokens"][0].clone()).collect::<Vec<_>>();
    assert_eq!(first_words("dev.jsonl"), ["We"]);
    assert_eq!(first_words("test.jsonl"), ["They"]);
    assert_eq!(first_words("unannotated.jsonl"), ["Nobody", "A"]);
    assert_eq!(first_words("held_out.jsonl"), ["We", "Hm", "They"]);
}

#[test]
fn exemplars_are_merged_and_hold_no_sentence_of_a_document() {
    let exemplars = records(&converted(&[]).0, "exemplars.jsonl");
    assert_eq!(exemplars.len(), 1);
    let units: Vec<_> = exemplars[0]["frames"].as_array().unwrap().iter().map(|frame| &frame["lu"]).collect();
    assert_eq!(units, ["bake.v", "fry.v"]);
}

#[test]
fn the_ontology_refers_to_nothing_that_was_dropped() {
    let cooking = json!({
        "name": "Cooking",
        "definition": "A Cook makes Food.",
        "elements": [
            {"name": "Cook", "definition": "The Cook makes the Food.", "core_type": "Core", "mentions": ["Food"]},
            {"name": "Food", "definition": "What is made.", "core_type": "Peripheral"},
        ],
        "units": [{"name": "whip up.v", "lexemes": [{"word": "whip"}, {"word": "up"}]}],
    });
    let making =
        json!({"name": "Making", "definition": "", "elements": [{"name": "Maker", "core_type": "Core"}], "units": []});
    let relation =
        json!({"kind": "Inheritance", "parent": "Making", "child": "Cooking", "mappings": [["Maker", "Cook"]]});
    assert_eq!(
        records(&converted(&[]).0, "ontology.json"),
        [json!({"frames": [cooking, making], "relations": [relation]})]
    );
}

#[test]
fn a_zip_file_gives_what_its_folder_gives() {
    let (folder, printed) = converted(&[]);
    let mut archive = zip::ZipWriter::new(std::fs::File::create(folder.path("framenet.zip")).unwrap());
    for (name, xml) in files().into_iter().rev() {
        archive.start_file(format!("framenet_v17/{name}"), zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(xml.as_bytes()).unwrap();
    }
    archive.finish().unwrap();
    assert_eq!(output(&["corpus", &folder.path("framenet.zip"), "--out", &folder.path("zipped")]), printed);
    for name in ["ontology.json", "train.jsonl", "dev.jsonl", "test.jsonl", "exemplars.jsonl"] {
        assert_eq!(folder.read(&format!("zipped/{name}")), folder.read(&format!("out/{name}")));
    }
}

#[test]
fn conll_holds_the_gold_labels_and_a_tag_for_each_word() {
    let (folder, _) = converted(&["--format", "conll", "--device", "cpu"]);
    let text = folder.read("out/train.conll");
    let rows: Vec<Vec<&str>> = text.trim_end().lines().map(|row| row.split('\t').collect()).collect();
    let column = |at: usize| rows.iter().map(|row| row[at]).collect::<Vec<_>>();
    assert_eq!(column(12), ["_", "whip up.v", "_", "whip up.v", "_"]);
    assert_eq!(column(14), ["S-Cook", "O", "S-Food", "O", "O"]);
    assert!(!column(5).contains(&"_"));
}

#[test]
fn what_is_not_a_whole_release_is_refused_with_the_cause() {
    let folder = release();
    let refused =
        |path: &str, cause| assert_refused(&["corpus", &folder.path(path), "--out", &folder.path("out")], cause);
    refused("nowhere", "is not a FrameNet release");
    refused("framenet/lu", "it has no frRelation.xml");
    refused("framenet/frRelation.xml", "is not a FrameNet release");
    folder.write("framenet/lu/lu3.xml", "<lexUnit name=");
    refused("framenet", "lu3.xml");
}
