//! The JVM's flight recordings and thread dumps.

mod java_dump;
pub mod jcmd_json;
pub mod jcmd_text;
pub mod jfr;
pub mod jstack;
