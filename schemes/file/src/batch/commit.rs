//! Lands staged steps, takes them back after a failure, and clears up after success.

use rustix::{
    fs::{self, AtFlags, OFlags},
    io::Errno,
};
use urifs_scheme::{Cause, Context, Problem, Result};

use super::{Batch, Step};
use crate::{
    in_place::{Image, Note, Rewrite},
    removal,
    spot::{Spot, describe_at, open_folder, same_but_for_a_rename},
    system::{exchange, rename_to_vacancy},
    temporary,
};

impl Batch<'_> {
    pub(super) fn commit_next(&mut self) -> Result<()> {
        let context = self.context;
        let spot = match &mut self.steps[self.landed] {
            Step::Folder { .. } => return Ok(()),
            Step::InPlace { path, key, rewrite } => {
                let note = |image: Image| Ok(context.note(image.to_note(path).into())?);
                return rewrite_in_place(&Spot::writable(context, path)?, key, rewrite, &note);
            }
            Step::Create { path, temporary } => {
                let spot = Spot::writable(context, path)?;
                rename(&spot, temporary, &spot, spot.name())?;
                spot
            }
            Step::Swap { path, temporary, expected } => {
                let spot = Spot::writable(context, path)?;
                let is_expected = |name| {
                    let found = describe_at(&spot.folder, name).ok().flatten();
                    found.is_some_and(|found| same_but_for_a_rename(&found.version, expected))
                };
                let swap = || {
                    exchange(&spot.folder, temporary, spot.name()).map_err(spot.failure("replace"))
                };
                if !is_expected(spot.name()) {
                    return Err(spot.changed());
                }
                swap()?;
                // Another program may have saved between the look and the swap, and its file is now in hand.
                if !is_expected(temporary) {
                    return swap().and(Err(spot.changed()));
                }
                spot
            }
            Step::Remove { path, aside, .. } => {
                let spot = Spot::writable(context, path)?;
                rename_to_vacancy(&spot.folder, spot.name(), &spot.folder, aside)
                    .map_err(spot.failure("remove"))?;
                spot
            }
            Step::Rename { path, to, replaces, spare } => {
                let (from, to) = (Spot::writable(context, path)?, Spot::writable(context, to)?);
                self.durability.renamed(&from.folder).map_err(from.failure("move"))?;
                if *replaces {
                    let (folder, name) = (&to.folder, temporary::name(self.op, to.path));
                    *spare = Some(temporary::spare_name(&name)).filter(|spare| {
                        fs::linkat(folder, to.name(), folder, &spare[..], AtFlags::empty()).is_ok()
                    });
                    fs::renameat(&from.folder, from.name(), folder, to.name())
                        .map_err(refusal(&to))?;
                } else {
                    rename(&from, from.name(), &to, to.name())?;
                }
                to
            }
        };
        let noted = self.durability.renamed(&spot.folder);
        // The step has landed, so it must be among those that are taken back.
        noted.inspect_err(|_| self.landed += 1).map_err(spot.failure("sync"))
    }

    /// Gives new folders their final attributes, innermost first, now that nothing more is put in them.
    pub(super) fn dress_folders(&self) -> Result<()> {
        for step in self.steps.iter().rev() {
            let Step::Folder { path, attributes: Some(attributes) } = step else { continue };
            let withheld = attributes.mode.map_or(0, |mode| !mode & 0o700);
            if self.moved || withheld != 0 {
                let spot = Spot::writable(self.context, path)?;
                let dress = |folder| match self.moved {
                    true => temporary::restore(&folder, attributes),
                    false => fs::fchmod(
                        &folder,
                        fs::Mode::from_raw_mode(fs::fstat(&folder)?.st_mode)
                            - temporary::bits(withheld),
                    ),
                };
                open_folder(&spot.folder, spot.name())
                    .and_then(dress)
                    .map_err(spot.failure("finish"))?;
            }
        }
        Ok(())
    }

    /// Undoes what has landed and discards what is staged. Gives the problem to report, whose cause
    /// has the engine recover the batch if anything is left.
    pub(super) fn take_back(mut self, mut problem: Problem) -> Problem {
        for (index, step) in self.steps.iter_mut().enumerate().rev() {
            let is_stuck = undo(self.context, step, index < self.landed).is_err();
            if is_stuck && problem.cause != Cause::NoSpace {
                problem.cause = Cause::Failed;
            }
        }
        problem
    }

    /// Erases what the batch replaced or removed.
    pub(super) fn finish(&self) -> Result<()> {
        let mut outcome = Ok(());
        for step in &self.steps {
            outcome = outcome.and(match step {
                Step::Swap { path, temporary, .. }
                | Step::Rename { to: path, spare: Some(temporary), .. } => {
                    // A folder that has gone since is no failure, and the batch is not to be repeated.
                    Spot::writable(self.context, path)
                        .map_or(Ok(()), |spot| discard(&spot, temporary))
                        .map_err(|problem| Cause::Failed.because(problem.detail))
                }
                Step::Remove { path, aside, below } => {
                    Spot::writable(self.context, path).and_then(|spot| {
                        let below: Vec<_> = below.iter().map(|(path, _)| path).collect();
                        removal::erase(&spot, aside, &below).map_err(|error| {
                            let _ =
                                rename_to_vacancy(&spot.folder, aside, &spot.folder, spot.name());
                            let path = path.as_path().display();
                            Cause::Failed.because(format!("Cannot remove all of {path}: {error}."))
                        })
                    })
                }
                _ => Ok(()),
            });
        }
        outcome
    }
}

fn undo(context: &dyn Context, step: &mut Step, landed: bool) -> Result<()> {
    match step {
        Step::Folder { path, .. } => {
            let spot = Spot::writable(context, path)?;
            match fs::unlinkat(&spot.folder, spot.name(), AtFlags::REMOVEDIR) {
                // Someone else has put something in it.
                Err(Errno::NOTEMPTY) => Ok(()),
                outcome => outcome.map_err(spot.failure("remove")),
            }
        }
        Step::Create { path, temporary } => {
            let spot = Spot::writable(context, path)?;
            discard(&spot, if landed { spot.name() } else { temporary })
        }
        Step::Swap { path, temporary, .. } => {
            let spot = Spot::writable(context, path)?;
            if landed {
                exchange(&spot.folder, temporary, spot.name()).map_err(spot.failure("restore"))?;
            }
            discard(&spot, temporary)
        }
        Step::Rename { to, spare: Some(spare), .. } if !landed => {
            discard(&Spot::writable(context, to)?, spare)
        }
        _ if !landed => Ok(()),
        Step::InPlace { path, key, rewrite } => {
            // The failure may be the journal's own full disk, and the file is to go back regardless.
            let note = |image: Image| context.note(image.to_note(path).into()).or(Ok(()));
            rewrite_in_place(&Spot::writable(context, path)?, key, rewrite, &note)
        }
        Step::Remove { path, aside, .. } => {
            let spot = Spot::writable(context, path)?;
            rename(&spot, aside, &spot, spot.name())
        }
        // Going back would leave nothing in the place of what it has replaced.
        Step::Rename { replaces: true, spare: None, .. } => {
            Err(Cause::Failed.because("What it replaced is gone."))
        }
        Step::Rename { path, to, spare, .. } => {
            let (from, to) = (Spot::writable(context, path)?, Spot::writable(context, to)?);
            rename(&to, to.name(), &from, from.name())?;
            spare.iter().try_for_each(|spare| rename(&to, spare, &to, to.name()))
        }
    }
}

/// Applies the rewrite, and leaves in its place the one that undoes it.
fn rewrite_in_place(
    spot: &Spot,
    key: &Option<String>,
    rewrite: &mut Option<Rewrite>,
    note: Note,
) -> Result<()> {
    let (file, entry) = spot.open_with(OFlags::RDWR, "write")?;
    let pending = rewrite.take().filter(|_| entry.key == *key).ok_or_else(|| spot.changed())?;
    let inverse = pending.apply(&file, note).map_err(spot.failure("write"))?;
    if let Some(mode) = entry.attributes.mode.filter(|mode| mode & 0o6000 != 0) {
        // A write clears the set-id bits, and only the owner can put them back.
        let _ = fs::fchmod(&file, temporary::bits(mode));
    }
    if let Err(error) = file.sync_all() {
        return inverse
            .apply(&file, &|image| note(image).or(Ok(())))
            .and(Err(error))
            .map_err(spot.failure("write"));
    }
    *rewrite = Some(inverse);
    Ok(())
}

fn rename(from: &Spot, name: &[u8], to: &Spot, new_name: &[u8]) -> Result<()> {
    rename_to_vacancy(&from.folder, name, &to.folder, new_name).map_err(refusal(to))
}

fn refusal<'a>(to: &'a Spot) -> impl Fn(Errno) -> Problem + 'a {
    |error| match error {
        Errno::EXIST => to.changed(),
        Errno::XDEV => Cause::Unsupported.because("A rename cannot cross file systems."),
        _ => to.failure("put something at")(error),
    }
}

fn discard(spot: &Spot, name: &[u8]) -> Result<()> {
    temporary::discard(&spot.folder, name)
        .map_err(spot.failure("clear away a temporary file beside"))
}
