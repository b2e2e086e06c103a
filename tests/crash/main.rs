//! Kills the real binary and fails its writes, and checks that every change is whole or absent.
#![cfg(target_os = "linux")]

mod changes;
mod each_step;
mod fault;
mod meanwhile;
mod random_kills;
mod site;
mod store;
