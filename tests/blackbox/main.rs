//! Black-box tests of the real binary. A test that the machine cannot run says so on standard
//! error and passes.

mod anchors;
mod binaries;
mod breakage;
mod callers;
mod cli;
mod daemon;
mod data_formats;
mod declared_encodings;
mod derived_access;
mod fixture;
mod hex_channel;
mod http;
mod identity;
mod ignore_rules;
mod jsonpath_compliance;
mod large;
mod mcp;
mod names;
mod outline_channel;
mod partial;
mod plugin_context;
mod plugin_faults;
mod plugin_shelf;
mod plugin_writing;
mod properties;
mod query;
mod query_limits;
mod query_results;
mod regions;
mod sample;
mod structured;
mod text_channel;
