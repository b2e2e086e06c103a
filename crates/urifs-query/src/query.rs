//! A compiled query, and what it selects in one text.

use std::ops::Range;

use crate::{Dialect, Format, Fuel, Result, data, jsonpath, markup, xpath};

/// What a query selected, in the query's order. Only the rows that are asked for are spelled out.
pub trait Hits {
    fn count(&self) -> usize;

    /// Where a node is written. A number, string or boolean that XPath computed has no place.
    fn span(&self, index: usize) -> Option<Range<usize>>;

    /// Appends a query that selects the node. It is quickest for indices in rising order.
    fn locator(&mut self, index: usize, out: &mut String);

    /// Appends the node's value. It may stop once it has appended more than `enough` bytes.
    fn text(&self, index: usize, enough: usize, out: &mut String);
}

/// ```
/// use urifs_query::{Dialect, Format, Fuel, Query};
///
/// let text = "[package]\nname = 'urifs' # ours\n";
/// let query = Query::new(Dialect::JsonPath, "$..name")?;
/// let hits = query.run(Format::Toml, text, &Fuel::new(&|| false))?;
/// assert_eq!(&text[hits.span(0).unwrap()], "'urifs'");
/// # Ok::<(), Box<urifs_query::Error>>(())
/// ```
pub struct Query(Compiled);

enum Compiled {
    JsonPath(jsonpath::Program),
    XPath(xpath::Program),
}

impl Query {
    pub fn new(dialect: Dialect, pattern: &str) -> Result<Self> {
        Ok(Self(match dialect {
            Dialect::JsonPath => Compiled::JsonPath(jsonpath::compile(pattern)?),
            Dialect::XPath => Compiled::XPath(xpath::compile(pattern)?),
        }))
    }

    pub fn dialect(&self) -> Dialect {
        match self.0 {
            Compiled::JsonPath(_) => Dialect::JsonPath,
            Compiled::XPath(_) => Dialect::XPath,
        }
    }

    /// A format of the other dialect is read as this one's [`Dialect::home_format`].
    pub fn run<'t>(
        &self,
        format: Format,
        text: &'t str,
        fuel: &Fuel,
    ) -> Result<Box<dyn Hits + 't>> {
        match &self.0 {
            Compiled::JsonPath(program) => {
                program.run(data::Tree::parse(format, text, fuel)?, fuel)
            }
            Compiled::XPath(program) => program
                .run(markup::Tree::parse(format, text, program.has_namespace_axis, fuel)?, fuel),
        }
    }
}
