//! Checking arguments against a flat schema, with errors that name the argument.
//!
//! Models and shells both send numbers, booleans and lists as strings, so a value is taken wherever only one
//! reading of it is possible.

use model::{Result, bail, error, quoted, shortened};
use serde_json::Value;

use crate::{Object, schema};

/// The likeliest of `known`, as the end of a sentence.
pub fn suggestion<'a>(written: &str, known: impl Iterator<Item = &'a str>) -> String {
    let known: Vec<_> = known.collect();
    let written = shortened(&written.to_lowercase(), 40);
    let scored = known.iter().map(|name| (strsim::jaro_winkler(&written, name), name));
    match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((score, name)) if score > 0.85 => format!("did you mean {name}?"),
        Some(_) => format!("there are {}", known.join(", ")),
        None => "there are none".into(),
    }
}

pub fn arguments(schema: &Object, given: Object) -> Result<Object> {
    let mut checked = Object::new();
    for (name, value) in given {
        let Some(property) = schema.get("properties").and_then(|properties| properties.get(&name)) else {
            let hint = suggestion(&name, schema::properties(schema).map(|(name, _)| name.as_str()));
            bail!(InvalidArgument, "unknown argument {}; {hint}", quoted(&shortened(&name, 40)));
        };
        if !value.is_null() {
            checked.insert(name.clone(), conform(&name, property, value)?);
        }
    }
    let mut required =
        schema.get("required").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
    match required.find(|name| !checked.contains_key(*name)) {
        Some(missing) => bail!(InvalidArgument, "{missing} is required"),
        None => Ok(checked),
    }
}

/// Errors never repeat the value, which may be a password.
fn conform(name: &str, schema: &Value, value: Value) -> Result<Value> {
    let kind = schema["type"].as_str().unwrap_or_default();
    let wrong = || {
        error!(
            InvalidArgument,
            "{name} must be {} {kind}",
            if kind.starts_with(['a', 'i', 'o']) { "an" } else { "a" }
        )
    };
    let value = match value {
        Value::String(text) if kind == "array" && !text.trim_start().starts_with('[') => {
            // A comma in a path or URL is part of it.
            let is_list = !text.contains(['/', ':']);
            text.split(|c| c == ',' && is_list).map(str::trim).collect()
        }
        Value::String(text) if kind == "boolean" => {
            serde_json::from_str(&text.to_lowercase()).map_err(|_| wrong())?
        }
        Value::String(text) if kind != "string" => serde_json::from_str(&text).map_err(|_| wrong())?,
        Value::Number(_) | Value::Bool(_) if kind == "string" => value.to_string().into(),
        value => value,
    };
    match (kind, value) {
        ("boolean", value @ Value::Bool(_)) => Ok(value),
        ("string", Value::String(text)) => match schema["enum"].as_array() {
            Some(choices) => choice(name, choices, &text),
            None => {
                within(name, text.chars().count() as f64, schema, ["minLength", "maxLength"], " characters")
                    .map(|()| text.into())
            }
        },
        ("number" | "integer", Value::Number(number)) => {
            let exact =
                number.as_f64().filter(|exact| kind == "number" || exact.fract() == 0.0).ok_or_else(wrong)?;
            within(name, exact, schema, ["minimum", "maximum"], "")?;
            Ok(if kind == "integer" && number.is_f64() { (exact as i64).into() } else { number.into() })
        }
        ("array", Value::Array(items)) => {
            within(name, items.len() as f64, schema, ["minItems", "maxItems"], " items")?;
            let items = items.into_iter().enumerate();
            items.map(|(i, item)| conform(&format!("{name}[{i}]"), &schema["items"], item)).collect()
        }
        ("object", Value::Object(fields)) => {
            match schema.as_object().filter(|schema| schema.contains_key("properties")) {
                Some(schema) => arguments(schema, fields)
                    .map(Value::from)
                    .map_err(|cause| error!(InvalidArgument, "{name}: {cause}")),
                None => Ok(fields.into()),
            }
        }
        _ => Err(wrong()),
    }
}

fn choice(name: &str, choices: &[Value], text: &str) -> Result<Value> {
    let names = || choices.iter().filter_map(Value::as_str);
    let written = text.trim().to_lowercase().replace(['-', ' '], "_").replace("jpg", "jpeg");
    let chosen = names().find(|choice| *choice == written).map(Value::from);
    chosen.ok_or_else(|| {
        error!(InvalidArgument, "{name} must be one of {}", names().collect::<Vec<_>>().join(", "))
    })
}

fn within(name: &str, amount: f64, schema: &Value, [least, most]: [&str; 2], unit: &str) -> Result<()> {
    let verb = if unit.is_empty() { "be" } else { "have" };
    match (schema[least].as_f64(), schema[most].as_f64()) {
        (Some(least), _) if amount < least => {
            bail!(InvalidArgument, "{name} must {verb} at least {least}{unit}")
        }
        (_, Some(most)) if amount > most => bail!(InvalidArgument, "{name} must {verb} at most {most}{unit}"),
        _ => Ok(()),
    }
}
