//! flame.
