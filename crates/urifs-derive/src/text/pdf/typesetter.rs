//! Turns placed glyphs into words and lines. It measures along the direction of writing, as the
//! library's own writer runs the words of a rotated page together.

use pdf_extract::{MediaBox, OutputDev, OutputError, Transform};

/// Distances in ems: the gap that parts words, the shift that starts a line, the step back that
/// does so too, and the shift that starts a paragraph.
const WORD: f64 = 0.12;
const LINE: f64 = 0.6;
const BACK: f64 = 2.0;
const PARAGRAPH: f64 = 1.7;

/// The letters of U+FB00 to U+FB06.
const LIGATURES: [&str; 7] = ["ff", "fi", "fl", "ffi", "ffl", "st", "st"];

#[derive(Default)]
pub struct Typesetter {
    text: String,
    /// Where the last glyph ended, and the size of its em.
    last: Option<(f64, f64, f64)>,
}

impl Typesetter {
    /// The lines, each with its ending, and with no blank line first, last or after another.
    pub fn finish(self) -> String {
        let mut tidy = String::with_capacity(self.text.len() + 1);
        for line in self.text.trim().lines().map(str::trim_end) {
            if !(line.is_empty() && tidy.ends_with("\n\n")) {
                tidy.extend([line, "\n"]);
            }
        }
        tidy
    }

    fn push(&mut self, character: char) {
        match character {
            '\u{FB00}'..='\u{FB06}' => self.text += LIGATURES[character as usize - 0xFB00],
            _ if character.is_whitespace() => self.text.push(' '),
            _ if character.is_control() => {}
            _ => self.text.push(character),
        }
    }
}

impl OutputDev for Typesetter {
    fn output_character(
        &mut self,
        at: &Transform,
        width: f64,
        spacing: f64,
        size: f64,
        glyph: &str,
    ) -> Result<(), OutputError> {
        let scale = at.m11.hypot(at.m12);
        let em = (size * at.m21.hypot(at.m22)).abs();
        if let Some((x, y, last_em)) = self.last {
            let (x, y) = (at.m31 - x, at.m32 - y);
            let along = (x * at.m11 + y * at.m12) / (scale * scale * size);
            // The larger em keeps a superscript on its line.
            let across = ((y * at.m11 - x * at.m12) / scale).abs() / em.max(last_em);
            if across > PARAGRAPH {
                self.text += "\n\n";
            } else if across > LINE || along < -BACK {
                self.text.push('\n');
            } else if along > WORD && !self.text.ends_with(' ') && glyph != " " {
                self.text.push(' ');
            }
        }
        glyph.chars().for_each(|character| self.push(character));
        // Some producers part words by the spacing of characters, so only a little of it is taken
        // for the tracking of letters.
        let advance = width * size + spacing.min(WORD * size.abs());
        self.last = Some((at.m31 + advance * at.m11, at.m32 + advance * at.m12, em));
        Ok(())
    }

    fn begin_page(
        &mut self,
        _: u32,
        _: &MediaBox,
        _: Option<(f64, f64, f64, f64)>,
    ) -> Result<(), OutputError> {
        Ok(())
    }

    fn end_page(&mut self) -> Result<(), OutputError> {
        Ok(())
    }

    fn begin_word(&mut self) -> Result<(), OutputError> {
        Ok(())
    }

    fn end_word(&mut self) -> Result<(), OutputError> {
        Ok(())
    }

    fn end_line(&mut self) -> Result<(), OutputError> {
        Ok(())
    }
}
