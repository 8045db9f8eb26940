//! From reported samples to a profile: the one place that selects samples, names frames and adds them up.
//!
//! An importer reports to a [`Selector`], which passes what the user selected on to a [`Destination`]. That is
//! a [`SampleTap`] for a writer of single samples, or a [`Collector`], which names them and hands them to an [`Outlet`].

mod collector;
mod destination;
mod event_name;
mod events;
mod intervals;
mod lanes;
mod namer;
mod naming;
#[cfg(feature = "view")]
mod narrowing;
mod outlet;
mod selection;
mod selector;
mod slices;
mod tap;
mod thread_labels;
mod timeline;
mod tracks;
mod wanted;

pub use collector::Collector;
pub use destination::{Destination, EventDelivery};
pub use intervals::Intervals;
#[cfg(feature = "view")]
pub use lanes::Arrangement;
pub use naming::{Ids, Marks, Naming, Root};
#[cfg(feature = "view")]
pub use narrowing::Narrowing;
pub use outlet::{Outlet, Sum};
pub use selection::{Selection, TimeRange};
pub use selector::{FrameRewriter, Selector};
pub use slices::{Lane, Phase, SliceTable, SlicedProfile, Slicer};
pub use tap::{SampleTap, SampleWriter, TappedRecording};
pub use timeline::Timeline;
pub use tracks::{Track, TrackedProfile, Tracker};
pub use wanted::{KeptColumns, OtherColumns, SummedColumns, Wanted};
