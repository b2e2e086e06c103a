//! Drives the real binary through its three front doors, in a world of its own.

mod http;
mod libraries;
mod mcp;
mod outside;
mod world;

pub use http::Http;
pub use libraries::library;
pub use mcp::{Mcp, ToolText};
pub use outside::outside;
pub use world::{Ran, World, run};
