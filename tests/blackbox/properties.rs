//! Seeded random requests, checked against the plain model in `sample`.

use fastrand::Rng;
use serde_json::{Value, json};
use urifs_test_support::{Http, World};

use crate::{
    fixture::*,
    sample::{Sample, word},
};

/// Runs one case for each seed, and names the seed of a case that fails.
fn for_seeds(count: u64, mut case: impl FnMut(&World, &mut Http, &mut Rng)) {
    let world = world();
    let mut http = world.client();
    for seed in 0..count {
        println!("seed {seed}");
        case(&world, &mut http, &mut Rng::with_seed(seed));
    }
}

#[track_caller]
fn read(http: &mut Http, uri: &str, scope: &str) -> String {
    string(&http.expect(200, "read", json!({"uri": uri, "scope": scope}))["content"]).into()
}

#[test]
fn a_read_gives_the_text_that_its_scope_selects() {
    for_seeds(300, |world, http, rng| {
        let sample = Sample::small(rng);
        world.write("a", sample.bytes());
        let whole = http.expect(200, "read", json!({"uri": "a"}));
        assert_eq!(whole["content"], sample.text, "{sample:?}");
        assert_eq!(whole["lines"]["total"], sample.lines.len(), "{sample:?}");
        for _ in 0..5 {
            let selected = sample.scope(rng, 0..sample.lines.len());
            let text = read(http, "a", &selected.scope);
            assert_eq!(text, sample.text[selected.range.clone()], "{selected:?} of {sample:?}");
        }
    });
}

#[test]
fn a_batch_changes_no_byte_outside_its_edits_and_its_receipt_reads_back_the_new_text() {
    for_seeds(400, |world, http, rng| {
        let sample = Sample::small(rng);
        world.write("a", sample.bytes());
        let (mut expected, mut edits, mut new_texts) =
            (sample.text.clone(), Vec::new(), Vec::new());
        let mut free = sample.lines.len();
        while free > 0 {
            let within = rng.usize(free.saturating_sub(3)..free)..free;
            let selected = sample.scope(rng, within.clone());
            // No sample has a Z, so content is either empty or a real change.
            let content = if rng.u8(..5) == 0 { String::new() } else { word(rng, 0..4) + "Z" };
            expected.replace_range(selected.range.clone(), &selected.replacement(&content));
            new_texts.insert(0, selected.replacement(&content));
            edits.push(json!({"scope": selected.scope, "content": content}));
            free = within.start.saturating_sub(rng.usize(..3));
        }
        rng.shuffle(&mut edits);
        let case = format!("{} on {sample:?}", Value::from(edits.clone()));
        let status = if expected == sample.text { 304 } else { 200 };
        let receipt = http.expect(status, "edit", json!({"uri": "a", "edits": edits}));
        assert_eq!(world.read("a"), sample.encoding.encode(&expected), "{case}");
        let entry = &receipt["entries"][0];
        assert_eq!(entry["rev"], rev(http, "a"), "{case}");
        let changes = entry["changes"].as_array().unwrap().iter();
        let read_back: String = changes.map(|scope| read(http, "a", string(scope))).collect();
        // A lone CR is a line ending or not, depending on whether an LF is left anywhere.
        if expected.contains('\n') == sample.text.contains('\n') {
            assert_eq!(read_back, new_texts.concat(), "{entry} after {case}");
        }
    });
}

#[test]
fn following_next_gives_a_model_all_that_it_asked_for() {
    for_seeds(16, |world, _, rng| {
        let sample = match rng.bool() {
            true => Sample::random(rng, 2000..7000, |_| 6),
            false => Sample::random(rng, 5..30, |rng| if rng.u8(..6) == 0 { 50_000 } else { 50 }),
        };
        world.write("a", sample.bytes());
        let (selected, mut http) = (sample.scope(rng, 0..sample.lines.len()), world.model());
        for (scope, range) in [("1,-1", 0..sample.text.len()), (&selected.scope, selected.range)] {
            let pages = http.pages("read", json!({"uri": "a", "scope": scope}), "scope");
            let pieces: Vec<_> = pages.iter().map(|page| string(&page["content"])).collect();
            assert!(
                pieces.iter().all(|piece| piece.len() <= 32 << 10 && piece.lines().count() <= 2000)
            );
            assert!(pieces.concat() == sample.text[range], "{scope} in {:?}", sample.encoding);
        }
    });
}

#[test]
fn an_anchor_lands_on_its_own_text_after_other_edits_or_is_refused() {
    let mut landed = 0;
    for_seeds(250, |world, http, rng| {
        let mut sample = Sample::small(rng);
        let uri = &format!("{}", rng.u64(..));
        world.write(uri, sample.bytes());
        let first = rng.usize(..sample.lines.len());
        let anchored = sample.scope(rng, first..sample.lines.len().min(first + 2));
        let (anchor, mut place) =
            (format!("{}@{}", anchored.scope, rev(http, uri)), anchored.range.clone());
        let (mut story, mut touched, mut near) =
            (format!("{anchored:?} of {sample:?}"), false, false);
        for _ in 0..rng.usize(1..4) {
            let line = rng.usize(..sample.lines.len());
            let (other, content) =
                (sample.scope(rng, line..line + 1), format!("<{}>", rng.u32(..)));
            let ending = sample.lines[0].ending;
            let content = if rng.bool() { format!("{content}{ending}{content}") } else { content };
            let new = other.replacement(&content);
            let request =
                json!({"uri": uri, "scope": other.scope, "content": content, "verbatim": true});
            story += &format!(", then {request}");
            http.expect(200, "edit", request);
            touched |= other.range.start < place.end && place.start < other.range.end;
            near |= other.range.start <= place.end && place.start <= other.range.end;
            if other.range.end <= place.start {
                let shift = |at| at + new.len() - other.range.len();
                place = shift(place.start)..shift(place.end);
            }
            sample.text.replace_range(other.range, &new);
            sample = Sample::new(sample.encoding, sample.text);
        }
        let result = http.call("edit", json!({"uri": uri, "scope": anchor, "content": "Z"}));
        match result["status"].as_u64().unwrap() {
            409 => assert!(near, "nothing came near the anchor: {story}"),
            200 if touched => panic!("it landed on changed text: {story}"),
            // Text that was put at an anchor's very edge may count as either side of it.
            200 if near => return,
            200 => {
                sample.text.replace_range(place, &anchored.replacement("Z"));
                landed += 1;
            }
            _ => panic!("{result}: {story}"),
        }
        assert_eq!(world.read(uri), sample.bytes(), "{story}");
    });
    assert!(landed > 50, "only {landed} cases left the anchor alone");
}

/// Compares a literal search of `a` with the standard library's, and gives its result.
fn check_search(http: &mut Http, sample: &Sample, needle: &str, context: usize) -> Value {
    let request = json!({"uri": "a", "pattern": needle, "dialect": "literal", "context": context});
    let found = http.expect(200, "find", request);
    let hits: Vec<_> =
        sample.text.match_indices(needle).map(|(at, _)| at..at + needle.len()).collect();
    assert_eq!((rows(&found).len(), &found["total"]), (hits.len(), &json!(hits.len())));
    let texts: Vec<_> = sample.lines.iter().map(|line| &line.text).collect();
    for (row, hit) in rows(&found).iter().zip(hits) {
        let line = sample.lines.partition_point(|line| line.end() <= hit.start);
        assert_eq!(
            (&row["region"], &row["text"]),
            (&json!(sample.region(&hit)), &json!(texts[line]))
        );
        if context > 0 {
            assert_eq!(row["before"], json!(texts[line.saturating_sub(context)..line]), "{row}");
            assert_eq!(
                row["after"],
                json!(texts[line + 1..texts.len().min(line + 1 + context)]),
                "{row}"
            );
        }
    }
    found
}

#[test]
fn a_search_gives_each_occurrence_with_its_context_and_a_region_that_reads_back() {
    for_seeds(250, |world, http, rng| {
        let (sample, needle) = (Sample::small(rng), word(rng, 1..3));
        world.write("a", sample.bytes());
        for row in rows(&check_search(http, &sample, &needle, rng.usize(..4))) {
            let anchor = format!("{}@{}", string(&row["region"]), string(&row["rev"]));
            assert_eq!(read(http, "a", &anchor), needle, "{row} in {sample:?}");
        }
    });
}

#[test]
fn a_search_is_as_exact_in_files_that_are_read_in_several_pieces() {
    for_seeds(16, |world, http, rng| {
        let mut sample = match rng.u8(..4) {
            0 => Sample::random(rng, 4..6, |_| 150_000),
            _ => Sample::random(rng, 6000..12_000, |_| 40),
        };
        // One needle lies across the end of the first 128 KiB, and the others anywhere after it.
        for at in [(128 << 10) - 3, rng.usize(128 << 10..512 << 10), usize::MAX] {
            let at = sample.text.floor_char_boundary(at);
            if !sample.text[..at].ends_with('\r') {
                sample.text.insert_str(at, "NEEDLE");
            }
        }
        let sample = Sample::new(sample.encoding, sample.text);
        world.write("a", sample.bytes());
        for needle in ["NEEDLE", "ABSENT", "漢😀éa"] {
            check_search(http, &sample, needle, 2);
        }
    });
}
