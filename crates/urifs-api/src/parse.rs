//! From JSON to a request, with a problem that names the field at fault.

use std::str::FromStr;

use schemars::{JsonSchema, Schema, generate::SchemaSettings, transform::RecursiveTransform};
use serde::de::DeserializeOwned;
use serde_json::Value;
use urifs_scheme::{Cause, Problem, Result};

use crate::{
    ChangeRequest, DeleteRequest, EditItem, EditRequest, FindRequest, IndexRequest, LogRequest, Op,
    ProposalRequest, PurgeRequest, ReadRequest, Request, TransferRequest, UndoRequest, near_names,
};

impl FromStr for Op {
    type Err = Problem;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|op| op.name() == name).ok_or_else(|| {
            let known = Self::ALL.map(Self::name).join(", ");
            Cause::NoOperation.because(format!("`{name}` is no operation; there are {known}."))
        })
    }
}

impl Op {
    /// The JSON Schema of the operation's request, with nothing behind a reference.
    pub fn schema(self) -> Value {
        match self {
            Self::Read => schema::<ReadRequest>(),
            Self::Find => schema::<FindRequest>(),
            Self::Edit => schema::<EditRequest>(),
            Self::Copy | Self::Move => schema::<TransferRequest>(),
            Self::Delete => schema::<DeleteRequest>(),
            Self::Undo => schema::<UndoRequest>(),
            Self::Index => schema::<IndexRequest>(),
            Self::Log => schema::<LogRequest>(),
            Self::Purge => schema::<PurgeRequest>(),
            Self::Accept | Self::Reject => schema::<ProposalRequest>(),
        }
    }
}

fn schema<T: JsonSchema>() -> Value {
    // An optional field is left out, never null.
    let plain = RecursiveTransform(|schema: &mut Schema| {
        for keyword in ["title", "format", "default"] {
            schema.remove(keyword);
        }
        if let Some(Value::Array(mut types)) = schema.get("type").cloned() {
            types.retain(|name| name != "null");
            schema.insert(
                "type".into(),
                if types.len() == 1 { types.remove(0) } else { types.into() },
            );
        }
    });
    let mut settings = SchemaSettings::draft2020_12().with_transform(plain);
    (settings.inline_subschemas, settings.meta_schema) = (true, None);
    settings.into_generator().into_root_schema_for::<T>().into()
}

impl Request {
    pub fn parse(op: Op, json: &[u8]) -> Result<Self> {
        let json = json.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(json);
        let value: Value = serde_json::from_slice(json).map_err(|error| {
            Cause::BadRequest.because(format!("The request is not JSON in UTF-8: {error}."))
        })?;
        for object in [&value]
            .into_iter()
            .chain(value.get("edits").and_then(Value::as_array).into_iter().flatten())
        {
            let fields = object.as_object().ok_or_else(|| {
                Cause::BadRequest.because("A request, and each of its `edits`, is a JSON object.")
            })?;
            if let Some((name, _)) = fields.iter().find(|(_, value)| value.is_null()) {
                return Err(Cause::BadRequest
                    .because(format!("`{name}` is null; give it a value or leave it out.")));
            }
        }
        Ok(match op {
            Op::Read => Self::Read(fields(op, value)?),
            Op::Find => Self::Find(fields(op, value)?),
            Op::Edit => Self::Change(ChangeRequest::Edit(fields(op, value)?)),
            Op::Copy => Self::Change(ChangeRequest::Copy(fields(op, value)?)),
            Op::Move => Self::Change(ChangeRequest::Move(fields(op, value)?)),
            Op::Delete => Self::Change(ChangeRequest::Delete(fields(op, value)?)),
            Op::Undo => Self::Change(ChangeRequest::Undo(fields(op, value)?)),
            Op::Accept => Self::Change(ChangeRequest::Accept(fields(op, value)?)),
            Op::Index => Self::Index(fields(op, value)?),
            Op::Log => Self::Log(fields(op, value)?),
            Op::Purge => Self::Purge(fields(op, value)?),
            Op::Reject => Self::Reject(fields(op, value)?),
        })
    }
}

fn fields<T: DeserializeOwned>(op: Op, value: Value) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let (path, message) = (error.path().to_string(), error.inner().to_string());
        let (in_edit, field) =
            path.split_once("].").map_or((false, &*path), |(_, field)| (true, field));
        if message.starts_with("unknown field") {
            let schema = if in_edit { schema::<EditItem>() } else { op.schema() };
            return unknown_field(op, field, &schema);
        }
        let cause = if field.ends_with("scope") { Cause::BadScope } else { Cause::BadRequest };
        let place =
            if path == "." { format!("The {} request", op.name()) } else { format!("`{path}`") };
        cause.because(format!("{place} is not valid: {}.", crate::clip(&message, 0, 300)))
    })
}

fn unknown_field(op: Op, field: &str, schema: &Value) -> Problem {
    let known: Vec<&str> =
        schema["properties"].as_object().into_iter().flatten().map(|(name, _)| &**name).collect();
    // What other tools call the same thing is nearer than any spelling.
    let synonym = match field {
        "path" | "file" | "file_path" | "url" => "uri",
        "query" | "regex" => "pattern",
        "lines" | "range" | "offset" | "limit" => "scope",
        "text" | "new" | "new_string" | "new_text" | "newText" => "content",
        "source" | "src" => "from",
        "destination" | "dest" => "to",
        other => other,
    };
    let shortest_way = || {
        known
            .iter()
            .copied()
            .min_by_key(|name| strsim::osa_distance(&crate::clip(field, 0, 64), name))
    };
    let nearest = near_names(synonym, known.iter().copied())
        .first()
        .copied()
        .or_else(shortest_way)
        .unwrap_or_default();
    let (field, op, known) = (crate::clip(field, 0, 64), op.name(), known.join(", "));
    Cause::BadRequest
        .because(format!(
            "`{field}` is not a field of {op}; the nearest is `{nearest}`. The fields are {known}."
        ))
        .with("near", vec![nearest])
}
