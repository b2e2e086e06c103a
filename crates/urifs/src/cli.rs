//! The command line: parses it, runs the command, and prints what comes back.

mod arguments;
mod control;
mod journal;
mod plugin;
mod progress;
mod requests;

use std::io::{self, IsTerminal, Write};

use clap::Parser;
use urifs_api::Caller;
use urifs_scheme::{Cause, Problem, Result, Tier};

use self::arguments::{Cli, Command};
use crate::{
    caller, daemon,
    home::Home,
    link::Link,
    mcp,
    view::{self, TextView, View},
    wire::{Ending, Event},
};

/// Gives the exit code.
pub fn main() -> u8 {
    let cli = Cli::parse();
    let view = view(&cli);
    let ending = run(cli, view.clone()).unwrap_or_else(|problem| {
        // The reader has all that it wants, as `head` does.
        if problem.cause == Cause::Cancelled {
            return Ending::default();
        }
        let shown = view.problem(&problem, &view::new_instance());
        let _ = print(&shown.stdout);
        shown.ending
    });
    let _ = io::stderr().write_all(ending.stderr.as_bytes());
    ending.exit
}

fn view(cli: &Cli) -> View {
    let (count, nul) = match &cli.command {
        Command::Call { .. } => return View::Json,
        Command::Mcp { .. } => (None, false),
        _ if cli.json => return View::Json,
        Command::Find(find) => (find.count.then(|| !find.names_one_file()), find.null),
        _ => (None, false),
    };
    let terminal = io::stdout().is_terminal();
    let colour = terminal
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
    View::Text(TextView { terminal, colour, attended: io::stderr().is_terminal(), count, nul })
}

fn run(cli: Cli, view: View) -> Result<Ending> {
    match cli.command {
        Command::Daemon => {
            return daemon::run(Home::from_environment()?).map(|()| Ending::default());
        }
        Command::PdfText { size } => return crate::pdf::serve(size),
        _ => {}
    }
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| Problem::io("start", error))?;
    let ending = runtime.block_on(async {
        // Before the caller is made, which clears the umask that a build or a new file needs.
        let command = match cli.command {
            Command::Plugin(command) => return plugin::run(command, cli.json),
            Command::Schemes => return plugin::schemes(cli.json),
            command => command,
        };
        let (home, uses_daemon) = (Home::from_environment()?, !cli.no_daemon);
        let caller = caller::this_process(&home, &cli.root)?;
        let link = |view| Link::new(home, view, uses_daemon);
        match command {
            Command::Status => control::status(&link(view)?, uses_daemon, cli.json).await,
            Command::Stop => control::stop(&link(view)?, cli.json).await,
            Command::Mcp { notebook: notebooks, allow_host: hosts } => {
                let author = Some(format!("mcp-{:08x}", view::random() as u32));
                mcp::serve(
                    link(View::Model)?,
                    Caller { tier: Tier::Model, notebooks, hosts, author, ..caller },
                )
                .await
            }
            command => {
                let ((op, request), mut line) =
                    (requests::build(&command, &caller)?, progress::ProgressLine::default());
                let take = |event| match event {
                    Event::Progress(progress) => {
                        line.show(&progress);
                        Ok(())
                    }
                    Event::Output(bytes) => {
                        line.erase();
                        print(&bytes)
                    }
                    Event::Ending(_) => Ok(()),
                };
                let mut ending = link(view)?.call(op, request, &caller, take).await?;
                match command {
                    Command::Find(find) if ending.exit != 0 => {
                        ending.stderr.extend(find.hint().map(view::complaint))
                    }
                    // Only the `find` command says by its exit code that there were no rows.
                    Command::Call { .. } if ending.exit == 1 => ending.exit = 0,
                    _ => {}
                }
                Ok(ending)
            }
        }
    });
    // The process is about to end, and must not wait for a read of standard input.
    runtime.shutdown_background();
    ending
}

fn print(mut bytes: &[u8]) -> Result<()> {
    use rustix::io::{Errno, write};
    // Not through `Stdout`, which would look for line ends and write twice.
    while !bytes.is_empty() {
        match write(io::stdout(), bytes) {
            Ok(written) => bytes = &bytes[written..],
            Err(Errno::INTR) => {}
            // Another program made the pipe non-blocking.
            Err(Errno::AGAIN) => std::thread::sleep(std::time::Duration::from_millis(1)),
            Err(Errno::PIPE) => return Err(Cause::Cancelled.because("The reader has gone.")),
            Err(error) => return Err(Problem::io("write to standard output", error)),
        }
    }
    Ok(())
}
