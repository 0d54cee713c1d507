//! The binary, used as people use it.

mod doctor;
mod generate;
mod interpreter;
mod outside;
mod random_fixtures;
mod real_server;
mod recordings;
mod resume;
mod sandbox_mcp;
mod sandbox_rest;
mod seed;
mod support;
mod synthesize;
mod validate;
mod verify;
