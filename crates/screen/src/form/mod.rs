//! A form's controls: which one a target means, and what it holds.

mod caption;
mod choice;
mod date;
mod field;
mod lookup;
mod radios;
#[cfg(test)]
mod tests;
mod wanted;

pub use choice::{Choice, choose};
pub use date::Moment;
pub use field::Field;
pub use wanted::Wanted;
