//! XPath 1.0.

mod axes;
mod comparing;
mod evaluate;
mod functions;
mod hits;
mod names;
mod numbers;
mod parser;
mod paths;
mod syntax;
mod tokens;

pub(crate) use parser::compile;
pub(crate) use syntax::Program;
