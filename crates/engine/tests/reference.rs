//! `docs/tools.md` is made from the tools' definitions. `UPDATE_DOCS=1 cargo test` writes it anew.

use std::collections::BTreeMap;
use std::fmt::Write;

use computer_use_engine::{Definition, TOOLS};
use serde_json::Value;

const HEADING: &str = "| Argument | Value | Meaning |\n|---|---|---|\n";

fn row(name: &str, schema: &Value, is_required: bool) -> String {
    let choices =
        schema["enum"].as_array().map(|choices| choices.iter().filter_map(Value::as_str).collect::<Vec<_>>());
    let mut value =
        choices.map_or_else(|| schema["type"].as_str().unwrap().into(), |choices| choices.join(", "));
    for (keyword, unit) in [("maximum", ""), ("maxLength", " characters"), ("maxItems", " items")] {
        if let Some(most) = schema.get(keyword) {
            write!(value, ", at most {most}{unit}").unwrap();
        }
    }
    let required = if is_required { " (required)" } else { "" };
    format!("| `{name}`{required} | {value} | {} |\n", schema["description"].as_str().unwrap_or_default())
}

fn reference() -> String {
    let mut text = String::from(
        "# Tools\n\nMade from the tools' definitions by `crates/engine/tests/reference.rs`. On the command line, names are in\n\
         kebab case. [Using the tools](usage.md) explains targets and replies.\n",
    );
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for tool in &TOOLS {
        let (mut own, mut shared) = (String::new(), Vec::new());
        for (name, schema) in tool.arguments() {
            let row = row(name, schema, tool.requires(name));
            let Some(group) = Definition::group_of(name, schema) else {
                own += &row;
                continue;
            };
            let (rows, link) =
                (groups.entry(group).or_default(), format!("[{group}](#{})", group.to_lowercase()));
            rows.extend((!rows.contains(&row)).then_some(row));
            shared.extend((!shared.contains(&link)).then_some(link));
        }
        write!(text, "\n## {}\n\n{}\n", tool.name, tool.description()).unwrap();
        if !own.is_empty() {
            write!(text, "\n{HEADING}{own}").unwrap();
        }
        if !shared.is_empty() {
            write!(text, "\nShared arguments: {}.\n", shared.join(", ")).unwrap();
        }
    }
    text += "\n# Shared arguments\n";
    for (group, rows) in groups {
        write!(text, "\n## {group}\n\n{HEADING}{}", rows.concat()).unwrap();
    }
    text
}

#[test]
fn the_reference_is_current() {
    let docs = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/tools.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&docs, reference()).unwrap();
    }
    assert!(std::fs::read_to_string(docs).unwrap() == reference(), "run UPDATE_DOCS=1 cargo test");
}
