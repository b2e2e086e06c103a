//! The text of one paragraph, with its links and the marks of its notes.

use super::{
    package::Relations,
    styles::Format,
    xml::{Attributes, Token},
};
use crate::text::markup::{joined, link};

#[derive(Default)]
pub struct Paragraph {
    pub text: String,
    pub format: Format,
    /// The open hyperlinks and fields: where each starts in `text`, and its target if it has one.
    spans: Vec<(usize, Option<String>)>,
    /// The instruction of the innermost field.
    instruction: String,
    reading: Reading,
    run: Run,
}

/// The properties of a run that change what its text says.
#[derive(Default)]
struct Run {
    /// `sup` or `sub`.
    script: Option<&'static str>,
    is_struck: bool,
}

#[derive(Default)]
enum Reading {
    #[default]
    Nothing,
    Text,
    Instruction,
}

impl Paragraph {
    /// Gives how many bytes of link targets the token brought in.
    pub fn take(&mut self, token: Token, relations: &Relations) -> usize {
        match token {
            Token::Open("hyperlink", attributes) => {
                let target = attributes.get("id").and_then(|id| relations.target(&id));
                let target = target.map(|target| match attributes.get("anchor") {
                    Some(anchor) => format!("{target}#{anchor}"),
                    None => target.into(),
                });
                let length = target.as_ref().map_or(0, String::len);
                self.spans.push((self.text.len(), target));
                return length;
            }
            Token::Open(name, attributes) => self.open(name, attributes),
            Token::Close("hyperlink" | "fldSimple") => self.close_span(),
            // Equations have elements for these, which are empty where a sum has no limits.
            Token::Close(script @ ("sup" | "sub")) => {
                if !self.take_back(&format!("<{script}>")) {
                    self.text += &format!("</{script}>");
                }
            }
            Token::Close(_) => self.reading = Reading::Nothing,
            Token::Text(text) => match self.reading {
                Reading::Text => self.write(text),
                Reading::Instruction => self.instruction.push_str(text),
                Reading::Nothing => {}
            },
        }
        0
    }

    fn write(&mut self, text: &str) {
        let strike = if self.run.is_struck { "~~" } else { "" };
        let (open, close) = match self.run.script {
            Some(script) => (format!("<{script}>{strike}"), format!("{strike}</{script}>")),
            None => (strike.into(), strike.into()),
        };
        // Word splits runs at will, so one continues the marks of the last.
        if !self.take_back(&close) {
            if text.trim().is_empty() {
                return self.text.push_str(text);
            }
            self.text += &open;
        }
        self.text.extend([text, &close]);
    }

    /// Removes a mark that ends the text, unless a link has started since.
    fn take_back(&mut self, mark: &str) -> bool {
        let linked_from = self.spans.last().map_or(0, |(start, _)| *start);
        let is_last = self.text[linked_from..].ends_with(mark);
        if is_last {
            self.text.truncate(self.text.len() - mark.len());
        }
        is_last
    }

    fn open(&mut self, name: &str, attributes: Attributes) {
        match name {
            "r" => self.run = Run::default(),
            "vertAlign" => {
                self.run.script = match attributes.get("val").as_deref() {
                    Some("superscript") => Some("sup"),
                    Some("subscript") => Some("sub"),
                    _ => None,
                }
            }
            "strike" | "dstrike" => {
                self.run.is_struck |=
                    !matches!(attributes.get("val").as_deref(), Some("0" | "false" | "off"));
            }
            "sup" | "sub" => self.text += &format!("<{name}>"),
            "t" => self.reading = Reading::Text,
            "instrText" => self.reading = Reading::Instruction,
            "tab" | "ptab" => self.text.push('\t'),
            "br" | "cr" => self.text.push('\n'),
            "noBreakHyphen" => self.write("-"),
            "sym" => {
                let code =
                    attributes.get("char").and_then(|hex| u32::from_str_radix(&hex, 16).ok());
                self.text.extend(code.and_then(char::from_u32).filter(|c| !c.is_control()));
            }
            "docPr" => {
                if let Some(description) = attributes.get("descr").filter(|it| !it.is_empty()) {
                    self.text += &format!("!{}", link(&joined(&description, " "), ""));
                }
            }
            "fldSimple" => {
                let target = attributes.get("instr").and_then(|it| field_target(&it));
                self.spans.push((self.text.len(), target));
            }
            "fldChar" => {
                let instruction = std::mem::take(&mut self.instruction);
                match (attributes.get("fldCharType").as_deref(), self.spans.last_mut()) {
                    (Some("begin"), _) => self.spans.push((self.text.len(), None)),
                    (Some("separate"), Some(span)) => span.1 = field_target(&instruction),
                    (Some("end"), _) => self.close_span(),
                    _ => {}
                }
            }
            _ => {
                match name.strip_suffix("Reference").and_then(|kind| note_mark(kind, attributes)) {
                    Some(mark) => self.text += &mark,
                    None => self.format.take(name, attributes),
                }
            }
        }
    }

    fn close_span(&mut self) {
        if let Some((start, Some(target))) = self.spans.pop() {
            let text = self.text.split_off(start);
            self.text += &link(&text, &target);
        }
    }
}

/// The mark that ties a footnote, an endnote or a comment to its place in the text.
pub fn note_mark(kind: &str, attributes: Attributes) -> Option<String> {
    let series = match kind {
        "footnote" => "",
        "endnote" => "e",
        "comment" => "c",
        _ => return None,
    };
    Some(format!("[^{series}{}]", attributes.get("id")?))
}

/// The target of a field like `HYPERLINK "https://example.org"`, unless it is within the document.
fn field_target(instruction: &str) -> Option<String> {
    let arguments = instruction.trim_start().strip_prefix("HYPERLINK")?.trim_start();
    let target = match arguments.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => arguments.split(' ').next().filter(|word| !word.starts_with('\\')),
    };
    target.map(str::to_owned)
}
