//! The binary, used as people use it.

mod app;
mod docs;
mod doctor;
mod endurance;
mod evaluation_files;
mod format_1;
mod fuzz;
mod generate;
mod interpreter;
mod outside;
mod random_fixtures;
mod real_server;
mod recordings;
mod report;
mod resume;
mod run;
mod run_faults;
mod sandbox_mcp;
mod sandbox_rest;
mod scenarios;
mod secrets;
mod seed;
mod support;
mod synthesize;
mod validate;
mod verify;
