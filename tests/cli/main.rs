//! The binary, used as people use it.

mod generate;
mod random_fixtures;
mod real_server;
mod recordings;
mod resume;
mod sandbox_rest;
mod seed;
mod support;
mod validate;
