//! The flat JSON Schema that every MCP client can read, from a tool's typed arguments.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::Value;

use crate::Object;

pub fn of<T: JsonSchema>() -> Object {
    let generator =
        SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true).into_generator();
    let mut schema = generator.into_root_schema_for::<T>().to_value();
    flatten(&mut schema);
    let mut schema = if let Value::Object(schema) = schema { schema } else { Object::new() };
    schema.entry("properties").or_insert_with(|| Object::new().into());
    schema
}

pub fn properties(schema: &Object) -> impl Iterator<Item = (&String, &Value)> {
    schema.get("properties").and_then(Value::as_object).into_iter().flatten()
}

/// An optional argument is one that may be left out, not one that may be null.
fn flatten(schema: &mut Value) {
    let Some(schema) = schema.as_object_mut() else { return };
    schema.retain(|keyword, _| {
        !["$schema", "title", "format", "default", "additionalProperties"].contains(&keyword.as_str())
    });
    if let Some(Value::Array(types)) = schema.get("type") {
        schema["type"] = types[0].clone();
    }
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ");
    }
    schema.get_mut("items").into_iter().for_each(flatten);
    schema
        .get_mut("properties")
        .and_then(Value::as_object_mut)
        .into_iter()
        .flat_map(Object::values_mut)
        .for_each(flatten);
}
