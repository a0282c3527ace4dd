//! The JavaScript of Maestro flows.
