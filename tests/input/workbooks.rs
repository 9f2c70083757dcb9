//! Excel workbooks.

use std::io::{Cursor, Write};

use kid::formats::read::{InputFormat, Settings, Warning};
use kid::formats::record::Columns;
use zip::write::SimpleFileOptions;

use crate::command::Desk;
use crate::readers::{read_with, show};

/// A workbook of these sheets, each a name and rows. Bars part the cells, and one that starts with `<` is XML.
fn workbook(sheets: &[(&str, &[&str])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, xml: &str| {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(xml.as_bytes()).unwrap();
    };
    let cell = |cell: &str| match cell {
        _ if cell.starts_with('<') => cell.to_owned(),
        _ => format!(r#"<c t="inlineStr"><is><t>{cell}</t></is></c>"#),
    };
    const RELATION: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let (mut listed, mut related) = (String::new(), String::new());
    for (at, (name, rows)) in sheets.iter().enumerate() {
        let rows: String =
            rows.iter().map(|row| format!("<row>{}</row>", String::from_iter(row.split('|').map(cell)))).collect();
        add(&format!("xl/worksheets/{at}.xml"), &format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"));
        listed += &format!(r#"<sheet name="{name}" r:id="r{at}"/>"#);
        related += &format!(r#"<Relationship Id="r{at}" Type="{RELATION}/worksheet" Target="worksheets/{at}.xml"/>"#);
    }
    let root = format!(r#"<Relationship Id="r" Type="{RELATION}/officeDocument" Target="xl/workbook.xml"/>"#);
    add("_rels/.rels", &format!("<Relationships>{root}</Relationships>"));
    add("xl/workbook.xml", &format!(r#"<workbook xmlns:r="{RELATION}"><sheets>{listed}</sheets></workbook>"#));
    add("xl/_rels/workbook.xml.rels", &format!("<Relationships>{related}</Relationships>"));
    add("xl/sharedStrings.xml", r#"<sst><si><r><t xml:space="preserve">Go </t></r><r><t>home.</t></r></si></sst>"#);
    add("xl/styles.xml", r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>"#);
    zip.finish().unwrap().into_inner()
}

#[test]
fn a_sheet_is_read_as_a_table_with_its_values_as_text() {
    let rows = [
        "Survey",
        "",
        "ID|Text|note",
        r#"<c><v>7</v></c>|<c t="s"><v>0</v></c>|<c s="1"><v>45352</v></c>"#,
        "",
        "008||<c><v>0.30000000000000004</v></c>",
        r#"9|a, "b"|<c t="b"><v>1</v></c>"#,
    ];
    let columns = Columns { keep: vec!["note".into()], ..Columns::default() };
    let settings = Settings { columns, ..Settings::default() };
    let (pieces, warnings) = read_with(&workbook(&[("A", &rows)])[..], InputFormat::Xlsx, &settings).unwrap();
    let found: Vec<_> = pieces
        .iter()
        .map(|piece| format!("{}: {} {}", piece.line, show(piece), piece.label.kept[0].as_ref().unwrap()))
        .collect();
    assert_eq!(found, [r#"4: "7"=Go home. "2024-03-01""#, r#"6: "008"= "0.3""#, r#"7: "9"=a, "b" "TRUE""#]);
    assert_eq!(warnings, []);
}

#[test]
fn the_first_sheet_with_the_column_is_read_and_another_is_named() {
    let file = workbook(&[("Cover", &["Our survey"]), ("May", &["text", "Go."]), ("June", &["text", "", "Stay."])]);
    let (pieces, warnings) = read_with(&file[..], InputFormat::Xlsx, &Settings::default()).unwrap();
    assert_eq!(pieces.iter().map(show).collect::<Vec<_>>(), ["1=Go."]);
    assert_eq!(warnings, [Warning::OtherSheet { read: "May".into(), other: "June".into() }]);

    let desk = Desk::with(&[("a.xlsx", &file), ("b.xlsx", b"text\nGo.\n"), ("c", &file)]);
    let line = &desk.run("a.xlsx --sheet june").lines()[0];
    assert_eq!((&line["id"], &line["text"]), (&2.into(), &"Stay.".into()));
    desk.run("a.xlsx --sheet July").assert_refused("\"Cover\", \"May\", \"June\"");
    desk.run("a.xlsx --column body").assert_refused("in the sheet \"May\", there is no column \"body\"");
    desk.run("b.xlsx").assert_refused("not a sound xlsx workbook");
    desk.run("c").assert_refused("--input-format xlsx");
}

#[test]
fn a_damaged_cell_gives_an_error_or_a_value_and_no_panic() {
    for cell in [
        r#"<c t="s"><v>99</v></c>"#,
        r#"<c s="99"><v>1</v></c>"#,
        r#"<c s="1"><v>-1e300</v></c>"#,
        r#"<c s="1"><v>NaN</v></c>"#,
        r#"<c r="2"><v>1</v></c>"#,
        r#"<c r="A0"><v>1</v></c>"#,
        "<c><v>1</c>",
    ] {
        let file = workbook(&[("A", &["text", cell])]);
        let (pieces, _) = read_with(&file[..], InputFormat::Xlsx, &Settings::default()).unwrap();
        assert_eq!(pieces.len(), 1, "{cell}");
    }
}
