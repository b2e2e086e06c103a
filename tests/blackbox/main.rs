//! Black-box tests of the real binary. A test that the machine cannot run says so on standard
//! error and passes.

mod anchors;
mod binaries;
mod breakage;
mod callers;
mod cli;
mod contention;
mod daemon;
mod data_formats;
mod declared_encodings;
mod derived_access;
mod fixture;
mod hex_channel;
mod histories;
mod http;
mod idempotency;
mod identity;
mod ignore_rules;
#[cfg(target_os = "linux")]
mod index_churn;
#[cfg(target_os = "linux")]
mod index_freshness;
#[cfg(target_os = "linux")]
mod index_life;
#[cfg(target_os = "linux")]
mod index_results;
mod jsonpath_compliance;
mod large;
mod load;
mod log;
mod mcp;
mod names;
mod outline_channel;
#[cfg(target_os = "linux")]
mod paging;
mod partial;
mod plugin_context;
mod plugin_faults;
mod plugin_shelf;
mod plugin_writing;
mod properties;
mod proposals;
mod query;
mod query_limits;
mod query_results;
mod regions;
mod sample;
mod structured;
mod text_channel;
#[cfg(target_os = "linux")]
mod twins;
mod undo;
