//! The `urifs` binary: the CLI, the daemon with its HTTP API, and the MCP server.

mod answer;
mod caller;
mod cli;
mod config;
mod daemon;
mod home;
mod link;
mod log;
mod mcp;
mod pdf;
mod schemes;
mod service;
mod system;
mod view;
mod wire;

fn main() -> std::process::ExitCode {
    cli::main().into()
}
