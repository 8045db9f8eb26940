//! GHC's profiles of cost centres.

mod cost_centre;
pub mod ghc;
pub mod ghc_json;
