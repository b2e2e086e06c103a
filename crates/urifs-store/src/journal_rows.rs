//! The rows of the journal, whose rules are in `urifs-journal`. Times are seconds since 1970.

use urifs_scheme::Result;

#[derive(Clone, Debug)]
pub struct OperationRow {
    /// Rises with each operation. It is 0 until the row is stored.
    pub number: i64,
    pub id: String,
    pub time: i64,
    pub state: String,
    /// The bytes that it takes with its parts.
    pub size: i64,
    pub record: String,
}

#[derive(Clone, Debug)]
pub struct KeyRow {
    pub name: String,
    pub request: String,
    pub operation: Option<i64>,
    pub time: i64,
    pub result: String,
}

pub trait JournalRows {
    /// Adds the row, or updates its state, size and record. Gives its number.
    fn put_operation(&self, row: &OperationRow) -> Result<i64>;
    fn operation(&self, id: &str) -> Result<Option<OperationRow>>;
    /// The latest first.
    fn operations_before(&self, number: i64, most: u32) -> Result<Vec<OperationRow>>;
    /// The earliest first. The state is not `done`, which most have.
    fn operations_in(&self, state: &str) -> Result<Vec<OperationRow>>;
    /// Of those not in a `spared` state: the ones before `time`, and the ones whose successors
    /// together are larger than `size`. The earliest first.
    fn surplus_operations(&self, time: i64, size: i64, spared: [&str; 2]) -> Result<Vec<i64>>;
    /// It has no parts any more. Its keys stay.
    fn delete_operation(&self, number: i64) -> Result<()>;

    fn put_part(&self, operation: i64, stream: u32, piece: u32, bytes: &[u8]) -> Result<()>;
    fn part(&self, operation: i64, stream: u32, piece: u32) -> Result<Option<Vec<u8>>>;
    fn last_stream(&self, operation: i64) -> Result<Option<u32>>;
    /// Deletes up to `most` parts of that stream and later ones, and says how many.
    fn delete_parts(&self, operation: i64, first_stream: u32, most: u32) -> Result<usize>;

    fn key(&self, name: &str) -> Result<Option<KeyRow>>;
    fn put_key(&self, row: &KeyRow) -> Result<()>;
    fn delete_keys_of(&self, operation: i64) -> Result<()>;
    fn delete_keys_before(&self, time: i64) -> Result<()>;
}
