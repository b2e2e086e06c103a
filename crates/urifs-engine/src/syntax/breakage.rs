//! Notices a change after which an entry no longer parses.

use urifs_query::{Error, Format, Fuel};
use urifs_scheme::{Channel, Content, EntryPath};
use urifs_text::Text;

use super::{Syntax, fault, position};
use crate::{Session, content::LARGE, entries::charset, target::Target};

/// Slow parsers check up to this size, which takes them about half a second.
const LONGEST_SLOW: u64 = 4 << 20;

/// How much of an entry of no known syntax is read to guess one.
const HEAD: u64 = 4 << 10;
/// Prose and templates, which parse as JSON or XML only by chance.
const FREE_FORM: &str = "txt text markdown mdown mkd rmd qmd vue svelte astro marko riot php phtml \
    jsp asp aspx ascx cshtml vbhtml razor erb ejs eex heex hbs handlebars mustache j2 jinja jinja2 \
    njk twig liquid ftl vm tpl tmpl gohtml";

/// How well a text parses, worst first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Grade {
    Broken,
    /// Only as JSON with comments and trailing commas.
    Lenient,
    Sound,
}

/// Whether the programs that read a JSON file of this name take comments and trailing commas.
fn takes_comments(path: &EntryPath) -> bool {
    let name = String::from_utf8_lossy(path.name()).to_lowercase();
    name.ends_with(".jsonc")
        || ["tsconfig", "jsconfig", "devcontainer", "eslintrc", "babelrc", "deno.", "appsettings"]
            .iter()
            .any(|part| name.contains(part))
        || path.names().any(|folder| folder == b".vscode")
}

impl Syntax {
    /// What an entry of no known syntax seems to be in, by its first bytes.
    fn guessed(target: &Target, channel: &Channel) -> Option<Self> {
        let extension = target.shown.path.as_path().extension().unwrap_or_default();
        if FREE_FORM.split(' ').any(|free| extension.eq_ignore_ascii_case(free)) {
            return None;
        }
        let bytes = channel.content.open().ok()?.range(0..HEAD).ok()?;
        let head = Text::decode(&bytes, charset(target.manifest(), channel))?;
        let start = head.as_str().trim_start().as_bytes();
        let is_page = ["<!doctype html", "<html", "<template", "<div"].iter().any(|tag| {
            start.get(..tag.len()).is_some_and(|it| it.eq_ignore_ascii_case(tag.as_bytes()))
                && start
                    .get(tag.len())
                    .is_some_and(|next| *next == b'>' || next.is_ascii_whitespace())
        });
        Format::of_head(head.as_str()).filter(|_| !is_page).map(Self::Data)
    }

    /// Its name, and the largest size that is checked, if a text can fail to be in it.
    fn checked(self) -> Option<(&'static str, u64)> {
        match self {
            Self::Data(Format::Html) | Self::Markdown | Self::RestructuredText => None,
            Self::Data(format @ (Format::Yaml | Format::Toml)) => {
                Some((format.name(), LONGEST_SLOW))
            }
            Self::Data(format) => Some((format.name(), LARGE)),
            Self::Code(language) => Some((language.name(), LONGEST_SLOW)),
        }
    }

    /// With the offset and cause of what is wrong. `None` if it was stopped.
    fn grade(self, text: &str, stop: &dyn Fn() -> bool) -> Option<(Grade, usize, String)> {
        let fault = match self {
            Self::Code(language) => language.first_error(text, stop).ok()?,
            Self::Data(format) => {
                match format.check(text, &Fuel::new(stop)).map_err(|error| *error) {
                    Ok(None) => None,
                    Ok(Some(at)) => {
                        return Some((
                            Grade::Lenient,
                            at,
                            "most programs take no comments or trailing commas".into(),
                        ));
                    }
                    Err(Error::Syntax { at, why } | Error::Limit { at, why }) => Some((at, why)),
                    Err(_) => return None,
                }
            }
            Self::Markdown | Self::RestructuredText => None,
        };
        Some(fault.map_or((Grade::Sound, 0, String::new()), |(at, why)| (Grade::Broken, at, why)))
    }
}

impl Session {
    /// The receipt's warning, if a channel parses and would not with the content `after`. It is
    /// only advice, so whatever hinders the check does not hinder the change.
    pub(crate) fn breakage(
        &self,
        target: &Target,
        before: &Channel,
        after: &Content,
    ) -> Option<String> {
        let syntax = Syntax::of(target, before).or_else(|| Syntax::guessed(target, before))?;
        let (name, longest) = syntax.checked()?;
        let deadline = self.deadline(0);
        let judge = |content: &Content| {
            let reader = content
                .open()
                .ok()
                .filter(|reader| reader.size().is_ok_and(|size| size <= longest))?;
            let bytes = reader.range(0..longest).ok()?;
            let Some(text) = Text::decode(&bytes, charset(target.manifest(), before)) else {
                return Some((Grade::Broken, "its start: it is binary".into()));
            };
            let (grade, at, why) = syntax.grade(text.as_str(), &|| deadline.is_over())?;
            (grade != Grade::Sound)
                .then(|| (grade, fault(position(&text.lines, at), &why)))
                .or(Some((Grade::Sound, why)))
        };
        let (grade, fault) = judge(after)?;
        let is_fine =
            grade == Grade::Sound || grade == Grade::Lenient && takes_comments(&target.shown.path);
        if is_fine || judge(&before.content)?.0 <= grade {
            return None;
        }
        let strict = if grade == Grade::Lenient { "strict " } else { "" };
        Some(format!("It no longer parses as {strict}{name}, at {fault}."))
    }
}
