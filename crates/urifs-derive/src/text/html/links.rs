//! Links, images and frames, with absolute targets.

use htmd::{
    Element,
    element_handler::{ElementHandler, HandlerResult, Handlers},
    node::Node,
};
use url::Url;

use super::{as_block, escapes::verbatim};
use crate::text::markup::{joined, link, needs_lines};

pub const TAGS: [&str; 4] = ["a", "img", "iframe", "frame"];

pub struct Links {
    base: Option<Url>,
}

impl Links {
    pub fn new(page: &Node, address: Option<Url>) -> Self {
        let declared =
            page.find(|node| node.tag_name() == Some("base") && node.attr("href").is_some());
        let declared = declared.and_then(|base| {
            Url::options().base_url(address.as_ref()).parse(&base.attr("href")?).ok()
        });
        Self { base: declared.filter(|base| !base.cannot_be_a_base()).or(address) }
    }

    /// Where an attribute points, unless it holds a payload or a script.
    fn target(&self, node: &Node, attribute: &str) -> Option<String> {
        let written = node.attr(attribute)?.trim().replace(['\t', '\r', '\n'], "");
        let scheme = written.split_once(':').map_or("", |(scheme, _)| scheme);
        if ["data", "javascript"].iter().any(|inline| scheme.eq_ignore_ascii_case(inline)) {
            return None;
        }
        let absolute = self.base.as_ref().and_then(|base| base.join(&written).ok());
        Some(verbatim(absolute.as_ref().map_or(&written, Url::as_str)))
    }

    fn anchor(&self, node: &Node, content: String) -> String {
        let Some(target) = self.target(node, "href") else { return content };
        let text = content.trim();
        if needs_lines(text) || (content.starts_with('\n') && text.starts_with('#')) {
            return as_block(&format!("{text}\n\n<{target}>"));
        }
        // Headings carry a link to themselves, as a sign or as nothing at all.
        let within_page = node.attr("href").is_some_and(|href| href.starts_with('#'));
        if within_page && matches!(text, "" | "¶" | "§" | "#" | "\\#" | "\u{200B}") {
            return String::new();
        }
        let (before, after) = content.split_once(text).unwrap_or_default();
        let text = if text.is_empty() { description(node) } else { joined(text, " ") };
        format!("{before}{}{after}", link(&text, &target))
    }
}

impl ElementHandler for Links {
    fn handle(&self, handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
        let node = element.node;
        // Pages that load images late keep the real source in `data-src`.
        let source = || self.target(node, "data-src").or_else(|| self.target(node, "src"));
        let markdown = match element.tag {
            "a" => self.anchor(node, handlers.walk_children_content(node, element.context)),
            "img" => match (description(node), source()) {
                (text, None) if text.is_empty() => return None,
                (text, source) => format!("!{}", link(&text, &source.unwrap_or_default())),
            },
            _ => as_block(&link(&description(node), &source()?)),
        };
        Some(markdown.into())
    }
}

fn description(node: &Node) -> String {
    let given = ["alt", "aria-label", "title"].iter().find_map(|attribute| node.attr(attribute));
    given.map(|text| verbatim(&joined(&text, " "))).unwrap_or_default()
}
