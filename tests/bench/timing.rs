//! Times contenders in turns, so that whatever else the machine does falls on all alike.

use std::{
    io,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

/// The median time of each contender over `rounds` turns, after a tenth as many to warm up.
pub fn race<const N: usize>(rounds: usize, mut contenders: [&mut dyn FnMut(); N]) -> [Duration; N] {
    let mut times: [Vec<Duration>; N] = std::array::from_fn(|_| Vec::new());
    let warming = rounds.div_ceil(10);
    for _ in 0..warming + rounds {
        for (contender, times) in contenders.iter_mut().zip(&mut times) {
            let start = Instant::now();
            contender();
            times.push(start.elapsed());
        }
    }
    times.map(|mut times| {
        times[warming..].sort();
        times[warming + rounds / 2]
    })
}

/// Runs a whole process, and reads all that it prints through a pipe.
pub fn drain(command: &mut Command) {
    let mut child =
        command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().expect("the command starts");
    io::copy(child.stdout.as_mut().expect("it is piped"), &mut io::sink())
        .expect("its output is read");
    assert!(child.wait().expect("it ends").success(), "{command:?} failed");
}

pub fn spell(time: Duration) -> String {
    let milliseconds = time.as_secs_f64() * 1000.0;
    format!(
        "{milliseconds:.*} ms",
        if milliseconds < 1.0 {
            3
        } else if milliseconds < 100.0 {
            1
        } else {
            0
        }
    )
}

/// Prints one row of a comparison.
pub fn compare(work: &str, peer: &str, [ours, theirs]: [Duration; 2]) {
    println!(
        "| {work} | {} | {peer} | {} | {:.2} |",
        spell(ours),
        spell(theirs),
        theirs.as_secs_f64() / ours.as_secs_f64()
    );
}
