//! Black-box tests of the real binary. A test that the machine cannot run says so on standard
//! error and passes.

mod anchors;
mod callers;
mod cli;
mod daemon;
mod fixture;
mod http;
mod identity;
mod ignore_rules;
mod large;
mod mcp;
mod names;
mod partial;
mod plugin_context;
mod plugin_faults;
mod plugin_shelf;
mod plugin_writing;
mod properties;
mod sample;
