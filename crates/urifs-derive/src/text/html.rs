//! A web page as Markdown.

mod code;
mod escapes;
mod links;
mod marks;
mod meter;
mod nesting;
mod table;
mod xhtml;

use std::{
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use htmd::{
    Element, HtmlToMarkdown,
    element_handler::Handlers,
    options::{BulletListMarker, HrStyle, NestingDepthLimit, Options},
};
use url::Url;

use self::{links::Links, meter::Meter};
use crate::{Error, Stop};

/// Room for the converter to recurse through the deepest page, unoptimised. Only the part that a
/// page needs is ever touched.
const STACK: usize = nesting::MAX_DEPTH * 32 * 1024;
const POLL: Duration = Duration::from_millis(10);

/// Links are made absolute against the page's `<base href>` and `base`, as far as they give a URL.
pub fn html(page: &str, base: Option<&Url>, stop: Stop) -> Result<String, Error> {
    if page.starts_with("<?xml") { xhtml(page, base, stop) } else { markdown(page, base, stop) }
}

/// The same for a page that is XML, whether or not it declares so.
pub fn xhtml(page: &str, base: Option<&Url>, stop: Stop) -> Result<String, Error> {
    markdown(&xhtml::as_html(page), base, stop)
}

fn markdown(html: &str, base: Option<&Url>, stop: Stop) -> Result<String, Error> {
    nesting::check(html, stop)?;
    // The converter recurses, and has no way to ask `stop`. A thread of its own gives it a known
    // stack, and lets this one return while it winds down.
    let (sender, receiver) = mpsc::channel();
    let meter = Meter::default();
    let (html, base, shared) = (html.to_owned(), base.cloned(), meter.clone());
    thread::Builder::new()
        .name("html".into())
        .stack_size(STACK)
        .spawn(move || sender.send(convert(&html, base, shared)))
        .map_err(|error| Error::TooLarge(format!("there is no room to convert it ({error})")))?;
    loop {
        match receiver.recv_timeout(POLL) {
            Ok(result) => return result,
            Err(RecvTimeoutError::Disconnected) => return Err(unconvertible()),
            Err(RecvTimeoutError::Timeout) => {
                Error::if_stopped(stop).inspect_err(|_| meter.exhaust())?
            }
        }
    }
}

fn convert(html: &str, base: Option<Url>, meter: Meter) -> Result<String, Error> {
    // With scripting, the markup inside `<noscript>` would be taken for text.
    let builder = || HtmlToMarkdown::builder().scripting_enabled(false);
    let tree = builder().build().html_to_tree(html).map_err(|_| unconvertible())?;
    let converter = builder()
        .options(Options {
            hr_style: HrStyle::Dashes,
            bullet_list_marker: BulletListMarker::Dash,
            ul_bullet_spacing: 1,
            ol_number_spacing: 1,
            nesting_depth_limit: NestingDepthLimit::Error(nesting::MAX_DEPTH),
            ..Options::default()
        })
        .skip_tags(vec!["script", "style", "noembed", "noframes"])
        .add_handler(vec!["title"], |handlers: &dyn Handlers, title: &Element| {
            // The title of an icon is part of the line that the icon is in.
            match title.node.parent().is_some_and(|parent| parent.tag_name() == Some("svg")) {
                true => Some(
                    format!(" {} ", handlers.walk_children_content(title.node, title.context))
                        .into(),
                ),
                false => handlers.fallback(title),
            }
        })
        .add_handler(vec!["table"], table::table)
        .add_handler(code::BLOCKS.into(), code::block)
        .add_handler(vec!["code", "tt", "samp"], code::span)
        .add_handler(marks::TAGS.into(), marks::mark)
        .add_handler(links::TAGS.into(), Links::new(&tree.root(), base))
        .add_handler(meter::TAGS.into(), meter.clone())
        .build();
    let markdown = converter.convert(&tree).map_err(|_| nesting::too_deep())?;
    meter.check()?;
    Ok(escapes::relax(markdown.trim()) + "\n")
}

fn unconvertible() -> Error {
    Error::Damaged("its markup could not be converted".into())
}

fn as_block(markdown: &str) -> String {
    format!("\n\n{markdown}\n\n")
}
