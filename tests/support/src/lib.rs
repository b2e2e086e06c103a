//! Drives the real binary through its three front doors, in a world of its own.

pub mod cases;
mod http;
mod mcp;
mod outside;
mod world;

pub use http::Http;
pub use mcp::{Mcp, ToolText};
pub use outside::outside;
pub use world::{Ran, World, run};
