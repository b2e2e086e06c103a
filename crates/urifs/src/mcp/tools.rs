//! The tools' descriptions, and the slips in their arguments that models' clients are known for.

use std::sync::LazyLock;

use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use serde_json::Value;
use urifs_api::Op;

/// The operations that are tools, with their descriptions.
const TOOLS: [(Op, &str); 7] = [
    (
        Op::Read,
        "Read an entry's numbered lines, or list a folder. `URI#outline` gives headings or symbols \
         with their scopes, `URI#text` HTML as Markdown.",
    ),
    (Op::Find, "Search for a pattern, or list. Each row's region is a scope."),
    (Op::Edit, "Replace `scope` or `old` with `content`. `content` alone creates."),
    (Op::Copy, "Copy an entry, folder or scope, across schemes too."),
    (Op::Move, "Move or rename an entry, folder or scope."),
    (Op::Delete, "Delete an entry or folder."),
    (Op::Undo, "Take back a change."),
];

/// By the order of [`TOOLS`].
static SCHEMAS: LazyLock<[Value; TOOLS.len()]> = LazyLock::new(|| {
    TOOLS.map(|(op, _)| {
        let mut schema = op.schema();
        // It does nothing for a model.
        schema["properties"].as_object_mut().map(|fields| fields.shift_remove("no_undo"));
        flatten(&mut schema);
        schema
    })
});

/// Some clients refuse a list of types, and some refuse `additionalProperties`.
fn flatten(schema: &mut Value) {
    let Some(keywords) = schema.as_object_mut() else { return };
    keywords.retain(|keyword, _| !matches!(&**keyword, "additionalProperties" | "minimum"));
    if let Some(types) = keywords.get_mut("type").filter(|types| types.is_array()) {
        *types = types[0].take();
    }
    keywords.get_mut("items").into_iter().for_each(flatten);
    keywords
        .get_mut("properties")
        .and_then(Value::as_object_mut)
        .into_iter()
        .flat_map(|fields| fields.values_mut())
        .for_each(flatten);
}

pub fn all() -> Vec<Tool> {
    let describe = |((op, description), schema): (&(Op, &'static str), &Value)| {
        Tool::new(op.name(), *description, schema.as_object().cloned().unwrap_or_default())
            .with_annotations(ToolAnnotations::new().read_only(op.is_read_only()))
    };
    TOOLS.iter().zip(&*SCHEMAS).map(describe).collect()
}

/// The operation and the request that a tool's name and arguments stand for.
pub fn request(name: &str, mut arguments: JsonObject) -> Result<(Op, Value), String> {
    let Some(index) = TOOLS.iter().position(|(op, _)| op.name() == name) else {
        let known = TOOLS.map(|(op, _)| op.name()).join(", ");
        return Err(format!("404 `{name:.60}` is no tool; there are {known}."));
    };
    mend(&mut arguments, &SCHEMAS[index]);
    Ok((TOOLS[index].0, arguments.into()))
}

fn mend(fields: &mut JsonObject, schema: &Value) {
    for (name, value) in fields.iter_mut() {
        let schema = &schema["properties"][name];
        if let Some(text) = value.as_str().filter(|text| !text.is_empty()) {
            let parsed = || serde_json::from_str::<Value>(text).ok();
            let meant = match schema["type"].as_str() {
                Some("boolean") => text.to_ascii_lowercase().parse().ok().map(Value::Bool),
                Some("integer") => parsed().filter(Value::is_number),
                Some("array") if schema["items"]["type"] == "string" => {
                    parsed().filter(Value::is_array).or_else(|| Some([text].into()))
                }
                Some("array") => parsed().filter(Value::is_array),
                _ => None,
            };
            *value = meant.unwrap_or_else(|| text.into());
        }
        let items = value.as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut);
        items.for_each(|item| mend(item, &schema["items"]));
    }
    let is_required = |name: &str| {
        schema["required"]
            .as_array()
            .is_some_and(|required| required.iter().any(|field| field == name))
    };
    let is_blank = |value: &Value| {
        value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty)
    };
    let has = |name| fields.get(name).is_some_and(|value| !is_blank(value));
    // An empty `content` deletes, unless the content is plainly elsewhere.
    let keeps_content = !has("edits") && !has("content_base64");
    // Dropping an empty `old` would turn a replacement into the writing of a whole entry.
    let keeps_old = keeps_content && !has("scope") && !fields.contains_key("scope");
    fields.retain(|name, value| match &**name {
        _ if value.is_null() => false,
        "content" if keeps_content => true,
        "old" if keeps_old => true,
        _ => !is_blank(value) || is_required(name),
    });
}
