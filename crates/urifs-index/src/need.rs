//! The grams that a text must have for a pattern to match in it.

use fixedbitset::FixedBitSet;
use regex_syntax::hir::{Class, Hir, HirKind};

use crate::grams::{self, Length, ODD_CASE, ODD_CASES};

/// A class with more members says nothing about the text.
const WIDEST_CLASS: usize = 16;
/// The most strings that are followed side by side.
const MOST_STRINGS: usize = 64;
/// About how many grams a pattern may ask for. What comes after them is not used.
const FUEL: usize = 20_000;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Need {
    Gram(u32),
    All(Vec<Need>),
    Any(Vec<Need>),
}

impl Need {
    /// `None` if the pattern could match in any text.
    pub fn of(pattern: &Hir) -> Option<Self> {
        let mut assumed = false;
        let needs = [Length::Long, Length::Short].map(|length| {
            let mut reading = Reading { length, fuel: FUEL, assumes_plain_cases: false };
            let mut trail = Trail::default();
            reading.follow(pattern, &mut trail);
            assumed |= reading.assumes_plain_cases;
            trail.needs
        });
        let need = Self::all(needs.concat());
        let need = Self::any([need].into_iter().chain(assumed.then_some(Self::Gram(ODD_CASE))));
        (!need.is_nothing()).then_some(need)
    }

    fn is_nothing(&self) -> bool {
        matches!(self, Self::All(needs) if needs.is_empty())
    }

    fn all(mut needs: Vec<Self>) -> Self {
        let mut seen = std::collections::BTreeSet::new();
        needs.retain(|need| !need.is_nothing() && seen.insert(need.clone()));
        if needs.len() == 1 { needs.remove(0) } else { Self::All(needs) }
    }

    fn any(needs: impl Iterator<Item = Self>) -> Self {
        let mut needs: Vec<_> = needs.collect();
        needs.sort_unstable();
        needs.dedup();
        match needs.iter().position(|need| need.is_nothing() || needs.len() == 1) {
            Some(deciding) => needs.swap_remove(deciding),
            None => Self::Any(needs),
        }
    }

    /// Takes the texts that do not meet it out of `texts`. `having` gives those that have a gram.
    pub(crate) fn narrow<E>(
        &self,
        texts: &mut FixedBitSet,
        having: &mut impl FnMut(u32) -> Result<FixedBitSet, E>,
    ) -> Result<(), E> {
        match self {
            _ if texts.is_clear() => {}
            Self::Gram(gram) => texts.intersect_with(&having(*gram)?),
            Self::All(needs) => needs.iter().try_for_each(|need| need.narrow(texts, having))?,
            Self::Any(needs) => {
                let before = texts.clone();
                texts.clear();
                for need in needs {
                    let mut meeting = before.clone();
                    need.narrow(&mut meeting, having)?;
                    texts.union_with(&meeting);
                }
            }
        }
        Ok(())
    }
}

/// What is known of a match up to some place in the pattern.
struct Trail {
    needs: Vec<Need>,
    /// It ends in one of these, each too short for a gram.
    endings: Vec<Vec<u8>>,
}

impl Default for Trail {
    fn default() -> Self {
        Self { needs: Vec::new(), endings: vec![Vec::new()] }
    }
}

impl Trail {
    fn end_in(&mut self, mut endings: Vec<Vec<u8>>) {
        endings.sort_unstable();
        endings.dedup();
        self.endings = if endings.len() > MOST_STRINGS { vec![Vec::new()] } else { endings };
    }

    /// Any text may come next.
    fn cut(&mut self) {
        self.end_in(vec![Vec::new()]);
    }
}

/// One pass over a pattern, for the grams of one length.
struct Reading {
    length: Length,
    fuel: usize,
    /// What it found holds only for texts that have none of the odd cases.
    assumes_plain_cases: bool,
}

impl Reading {
    fn follow(&mut self, pattern: &Hir, trail: &mut Trail) {
        self.fuel = self.fuel.saturating_sub(1);
        match pattern.kind() {
            _ if self.fuel == 0 => trail.cut(),
            HirKind::Empty | HirKind::Look(_) => {}
            HirKind::Literal(literal) => {
                for part in literal.0.chunks(self.length as usize) {
                    self.one_of(vec![part.into()], trail);
                }
            }
            HirKind::Class(class) => match self.members(class) {
                Some(members) => self.one_of(members, trail),
                None => trail.cut(),
            },
            HirKind::Capture(capture) => self.follow(&capture.sub, trail),
            HirKind::Concat(parts) => parts.iter().for_each(|part| self.follow(part, trail)),
            HirKind::Alternation(branches) => self.branch(branches.iter(), trail),
            HirKind::Repetition(repetition) => {
                let (part, least) = (&*repetition.sub, repetition.min.min(self.length as u32));
                if (least, repetition.max) == (0, Some(1)) {
                    return self.branch([part, &Hir::empty()].into_iter(), trail);
                }
                (0..least).for_each(|_| self.follow(part, trail));
                if repetition.max != Some(least) {
                    // However many more there are, what follows comes after one of them.
                    trail.cut();
                    (0..least.min(1)).for_each(|_| self.follow(part, trail));
                }
            }
        }
    }

    fn branch<'a>(&mut self, branches: impl Iterator<Item = &'a Hir>, trail: &mut Trail) {
        let mut endings = Vec::new();
        let need = Need::any(branches.map(|branch| {
            let mut own = Trail { needs: Vec::new(), endings: trail.endings.clone() };
            self.follow(branch, &mut own);
            endings.append(&mut own.endings);
            Need::all(own.needs)
        }));
        trail.needs.push(need);
        trail.end_in(endings);
    }

    fn members(&mut self, class: &Class) -> Option<Vec<Vec<u8>>> {
        let mut members: Vec<Vec<u8>> = match class {
            Class::Unicode(class) => {
                let all = class.iter().flat_map(|range| range.start()..=range.end());
                all.take(WIDEST_CLASS + 1).map(|member| member.to_string().into()).collect()
            }
            Class::Bytes(class) => {
                let all = class.iter().flat_map(|range| range.start()..=range.end());
                all.take(WIDEST_CLASS + 1).map(|member| vec![member]).collect()
            }
        };
        let count = Some(members.len()).filter(|count| *count <= WIDEST_CLASS)?;
        members.retain(|member| ODD_CASES.iter().all(|odd| odd.as_bytes() != member));
        self.assumes_plain_cases |= members.len() < count;
        Some(members)
    }

    /// One of `strings` comes next.
    fn one_of(&mut self, mut strings: Vec<Vec<u8>>, trail: &mut Trail) {
        if self.length == Length::Long {
            strings.iter_mut().for_each(|string| string.make_ascii_lowercase());
            strings.sort_unstable();
            strings.dedup();
        }
        if self.fuel == 0 {
            return trail.cut();
        } else if trail.endings.len() * strings.len() > MOST_STRINGS {
            trail.cut();
        }
        let joined = |ending: &Vec<u8>| {
            strings.iter().map(|string| [&ending[..], string].concat()).collect::<Vec<_>>()
        };
        let mut joined: Vec<_> = trail.endings.iter().flat_map(joined).collect();
        self.fuel = self.fuel.saturating_sub(joined.len());
        trail.needs.push(Need::any(
            joined
                .iter()
                .map(|string| Need::all(grams::of(string, self.length).map(Need::Gram).collect())),
        ));
        for string in &mut joined {
            string.drain(..string.len().saturating_sub(self.length as usize - 1));
        }
        trail.end_in(joined);
    }
}

#[cfg(test)]
mod tests {
    use std::{collections::HashSet, convert::Infallible};

    use fastrand::Rng;

    use super::*;

    fn is_met(need: &Need, text: &str) -> bool {
        let has_odd_case = ODD_CASES.iter().any(|odd| text.contains(odd));
        let all = [Length::Short, Length::Long].map(|length| grams::of(text.as_bytes(), length));
        let all: HashSet<_> =
            all.into_iter().flatten().chain(has_odd_case.then_some(ODD_CASE)).collect();
        let one = |has: bool| FixedBitSet::with_capacity_and_blocks(1, [has.into()]);
        let mut texts = one(true);
        let Ok(()) =
            need.narrow::<Infallible>(&mut texts, &mut |gram| Ok(one(all.contains(&gram))));
        texts[0]
    }

    fn need(pattern: &str) -> Option<Need> {
        Need::of(&regex_syntax::parse(pattern).unwrap())
    }

    /// A pattern, and a text that it matches.
    fn example(random: &mut Rng, depth: u32) -> (String, String) {
        let atoms = [
            ("ab_", "ab_"),
            ("s", "s"),
            ("kab", "kab"),
            ("(?i:sk)", "ſ\u{212A}"),
            ("(?i:a_k)", "A_K"),
            ("[a-c]", "b"),
            (r"\w", "é"),
            (".", "_"),
            (r"\n", "\n"),
            ("(?i:é)", "É"),
            ("ſ", "ſ"),
            ("", ""),
        ];
        if depth == 0 {
            let (pattern, text) = atoms[random.usize(..atoms.len())];
            return (pattern.into(), text.into());
        }
        let ((one, its), (other, others)) =
            (example(random, depth - 1), example(random, depth - 1));
        let (least, more) = (random.usize(..8), random.usize(..3));
        match random.u8(..8) {
            0 => (format!("({one}|{other})"), if random.bool() { its } else { others }),
            1 => (
                format!("({one}){{{least},{}}}", least + more),
                its.repeat(least + random.usize(..=more)),
            ),
            2 => (format!("({one})*{other}"), its.repeat(more) + &others),
            _ => (one + &other, its + &others),
        }
    }

    #[test]
    fn a_text_in_which_a_pattern_matches_meets_its_need() {
        let (mut random, mut narrowing) = (Rng::with_seed(1), 0);
        for round in 0..3000 {
            let (pattern, text) = example(&mut random, 1 + round % 4);
            if let Some(need) = need(&pattern) {
                assert!(is_met(&need, &text), "{pattern} in {text:?}");
                narrowing += 1;
            }
        }
        assert!(narrowing > 1000);
    }

    #[test]
    fn a_text_that_lacks_what_every_match_has_does_not() {
        for (pattern, text) in [
            ("PM_RESUME", "pm_resume"),
            ("(?i)pm_resume", "pm_runtime_resume m_r"),
            (r"\w+_RESUME\b", "RESUME"),
            ("(foo|bar)baz+", "foo baz barb"),
            ("colou?r", "colo ur"),
        ] {
            assert!(!is_met(&need(pattern).unwrap(), text), "{pattern}");
        }
        assert!(["ab", "abc|d", "(abc)*", r"\w{9}"].iter().all(|pattern| need(pattern).is_none()));
    }
}
