//! Runs the conformance cases of `spec/`.
