//! The markers of list items, which Word counts out rather than stores.

use std::collections::HashMap;

use super::xml::Token;

const LEVELS: usize = 9;

#[derive(Clone, Copy, Default)]
struct Level {
    numbered: bool,
    start: u32,
}

#[derive(Default)]
struct List {
    levels: [Level; LEVELS],
    /// How many items each level has had since the last one of a level above it.
    counts: [u32; LEVELS],
}

#[derive(Default)]
pub struct Numbering {
    definitions: HashMap<u32, [Level; LEVELS]>,
    lists: HashMap<u32, List>,
    /// The id and the levels of the definition or list being read, and the level being read.
    open: (u32, [Level; LEVELS]),
    level: usize,
}

impl Numbering {
    pub fn take(&mut self, token: Token) {
        let (id, levels) = &mut self.open;
        match token {
            Token::Open(name @ ("abstractNum" | "num"), attributes) => {
                let id = attributes.parsed(&format!("{name}Id")).unwrap_or(0);
                self.open = (id, Default::default());
            }
            Token::Open("abstractNumId", attributes) => {
                let definition = attributes.parsed("val").and_then(|id| self.definitions.get(&id));
                *levels = definition.copied().unwrap_or_default();
            }
            Token::Open("lvl" | "lvlOverride", attributes) => {
                self.level = attributes.parsed("ilvl").unwrap_or(0).min(LEVELS - 1);
            }
            Token::Open("start" | "startOverride", attributes) => {
                levels[self.level].start = attributes.parsed("val").unwrap_or(1);
            }
            Token::Open("numFmt", attributes) => {
                levels[self.level].numbered =
                    !matches!(attributes.get("val").as_deref(), Some("bullet" | "none"));
            }
            Token::Close("abstractNum") => _ = self.definitions.insert(*id, *levels),
            Token::Close("num") => {
                _ = self.lists.insert(*id, List { levels: *levels, ..List::default() })
            }
            _ => {}
        }
    }

    /// The indentation and the marker of the next item of a list.
    pub fn next_marker(&mut self, list: u32, level: u8) -> String {
        let (list, depth) =
            (self.lists.entry(list).or_default(), usize::from(level).min(LEVELS - 1));
        let number = list.levels[depth].start.saturating_add(list.counts[depth]);
        list.counts[depth] += 1;
        list.counts[depth + 1..].fill(0);
        let indentation = "    ".repeat(depth);
        match list.levels[depth].numbered {
            true => format!("{indentation}{number}. "),
            false => format!("{indentation}- "),
        }
    }
}
