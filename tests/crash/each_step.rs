//! Spoils each write step of each kind of change in turn.

use serde_json::json;

use crate::{
    changes::{self, Change, with_all},
    fault::Fault,
    site::{Outcome, Site},
};

/// Each file of the large batch takes the same steps, so a sample of them does.
fn steps(entries: usize) -> impl Iterator<Item = usize> {
    (1..).step_by(if entries > 24 { 7 } else { 1 })
}

fn check(change: Change, fault: Fault) {
    let mut site = Site::new();
    let (after, mut wrongs) = (site.undisturbed(change), Vec::new());
    let bystander = site.world.write("bystander", "text\n");
    for step in steps(after.len()) {
        let trial = site.arrange(change);
        let Some(ran) = fault.at(step, &site.world, &["call", trial.op], &trial.request) else {
            assert!(step > 4, "the faults missed the change");
            break;
        };
        if fault == Fault::Kill && step % 3 == 0 {
            let read = site.world.cli(&["--no-daemon", "read", "bystander"]);
            assert_eq!(read.code, Some(0), "{read:?}");
        } else {
            site.http.expect(200, "read", json!({"uri": bystander}));
        }
        let verdict = site.judge(&trial, &after).and_then(|outcome| {
            let status = (fault != Fault::Kill).then(|| ran.json()["status"].as_u64().unwrap());
            match (status, fault, outcome.has_landed()) {
                (None, ..) | (Some(200 | 201), _, true) => Ok(()),
                (Some(502), _, false) | (Some(507), Fault::Enospc, false) => Ok(()),
                _ => Err(format!("it is {outcome:?}")),
            }
        });
        let blame = |wrong| format!("{step} {}: {wrong}; {:.400}", ran.stderr.trim(), ran.text());
        wrongs.extend(verdict.err().map(blame));
    }
    assert!(wrongs.is_empty(), "{}", wrongs.join("\n"));
}

macro_rules! tests {
    ($($change:ident),*) => {$(
        mod $change {
            use super::*;

            #[test]
            fn is_whole_or_absent_after_a_kill() {
                check(changes::$change, Fault::Kill);
            }

            #[test]
            fn is_whole_or_refused_when_a_call_fails() {
                check(changes::$change, Fault::Eio);
            }

            #[test]
            fn is_whole_or_refused_when_the_disk_fills() {
                check(changes::$change, Fault::Enospc);
            }
        }
    )*};
}
with_all!(tests);

/// The second kill comes at each step of the recovery from the first. That is the last one that
/// leads to a rollback, the first that does not, and each that tears a write in place.
fn check_recovery(change: Change) {
    let mut site = Site::new();
    let after = site.undisturbed(change);
    let crash = |site: &mut Site, step| {
        let trial = site.arrange(change);
        let ran = Fault::Kill.at(step, &site.world, &["call", trial.op], &trial.request).unwrap();
        (trial, ran.stderr)
    };
    let judge = |site: &mut Site, trial| {
        site.latest();
        site.judge(&trial, &after)
    };
    let mut firsts = Vec::new();
    for step in 1.. {
        let (trial, call) = crash(&mut site, step);
        if judge(&mut site, trial).unwrap() == Outcome::Finished {
            firsts.extend([step - 1, step]);
            break;
        }
        firsts.extend(call.contains("half of pwrite").then_some(step));
    }
    let mut wrongs = Vec::new();
    for first in firsts {
        for second in 1.. {
            let (trial, _) = crash(&mut site, first);
            let ran = Fault::Kill.at(second, &site.world, &["call", "log"], &json!({}));
            let verdict = judge(&mut site, trial);
            let Some(ran) = ran else { break };
            let blame = |wrong| format!("{first}, {second} {}: {wrong}", ran.stderr.trim());
            wrongs.extend(verdict.err().map(blame));
        }
    }
    assert!(wrongs.is_empty(), "{}", wrongs.join("\n"));
}

#[test]
fn a_kill_during_the_recovery_of_open_logs_does_no_harm() {
    check_recovery(changes::batch_of_open_logs);
}

#[test]
fn a_kill_during_the_recovery_of_a_batch_does_no_harm() {
    [changes::small_batch, changes::batch_in_place, changes::batch_with_notes]
        .into_iter()
        .for_each(check_recovery);
}

#[test]
fn a_kill_during_the_recovery_of_a_move_does_no_harm() {
    [changes::move_folder_to_files, changes::move_folder_to_notes]
        .into_iter()
        .for_each(check_recovery);
}

#[test]
fn a_kill_during_the_recovery_of_an_undo_does_no_harm() {
    [changes::undo_deletion, changes::undo_rename].into_iter().for_each(check_recovery);
}
