//! What invented accounts are made of. Changing a list changes what every seed gives.

pub(super) struct Track {
    pub title: &'static str,
    pub roles: &'static [&'static str],
    pub specialities: &'static [&'static str],
    pub skills: &'static [&'static str],
}

#[rustfmt::skip]
pub(super) const TRACKS: &[Track] = &[
    Track {
        title: "Data Engineer",
        roles: &["Data Engineer", "Analytics Engineer", "Streaming Engineer", "Data Platform Engineer", "Warehouse Developer"],
        specialities: &["event pipelines", "data quality", "lakehouse design", "billing data", "real-time metrics", "privacy tooling", "data contracts", "cost control"],
        skills: &["Kafka", "Spark", "Airflow", "dbt", "Flink", "Snowflake", "Parquet", "Trino", "Dagster", "Iceberg", "DuckDB", "Scala", "BigQuery", "Debezium", "ClickHouse", "Beam"],
    },
    Track {
        title: "Platform Engineer",
        roles: &["Platform Engineer", "Site Reliability Engineer", "Cloud Engineer", "Release Engineer", "Infrastructure Engineer"],
        specialities: &["developer tooling", "incident response", "multi-region systems", "build speed", "observability", "capacity planning", "edge networks", "zero-downtime releases"],
        skills: &["Kubernetes", "Terraform", "Prometheus", "Ansible", "Helm", "Envoy", "Grafana", "Vault", "Nix", "Bazel", "Istio", "Packer", "Consul", "eBPF", "Pulumi", "Linux"],
    },
    Track {
        title: "Backend Engineer",
        roles: &["Backend Engineer", "API Developer", "Payments Engineer", "Search Engineer", "Integrations Engineer"],
        specialities: &["payment systems", "public APIs", "search ranking", "identity services", "order processing", "message queues", "legacy migrations", "low-latency services"],
        skills: &["Rust", "PostgreSQL", "gRPC", "Redis", "Kotlin", "GraphQL", "RabbitMQ", "Elixir", "OpenAPI", "Cassandra", "Django", "OAuth", "Elasticsearch", "NATS", "Temporal", "MySQL"],
    },
    Track {
        title: "Machine Learning Engineer",
        roles: &["Machine Learning Engineer", "Applied Scientist", "MLOps Engineer", "Forecasting Analyst", "Research Engineer"],
        specialities: &["demand forecasting", "recommendations", "fraud detection", "speech models", "model serving", "experiment design", "document parsing", "anomaly detection"],
        skills: &["PyTorch", "JAX", "MLflow", "Ray", "XGBoost", "ONNX", "CUDA", "Pandas", "Triton", "Kubeflow", "Polars", "Stan", "OpenCV", "spaCy", "Feast", "Optuna"],
    },
];

#[rustfmt::skip]
pub(super) const NAME_STARTS: &[&str] = &[
    "Alder", "Amber", "Ash", "Bram", "Birch", "Calder", "Cinder", "Clover", "Copper", "Dapple", "Dun", "Elder", "Ember", "Fallow", "Fenn", "Fjäll",
    "Flint", "Gale", "Garnet", "Glim", "Grün", "Hazel", "Heron", "Holm", "Ivory", "Juniper", "Kestrel", "Lark", "Linden", "Lumé", "Marl", "Mistle",
    "Moss", "Nettle", "Ochre", "Orrin", "Osprey", "Pebble", "Pewter", "Quill", "Raven", "Rowan", "Rünen", "Sable", "Sedge", "Señal", "Sorrel", "Tansy",
    "Teal", "Thistle", "Umber", "Vesper", "Wick", "Willow", "Wren", "Yarrow", "Zephyr", "Åker",
];
#[rustfmt::skip]
pub(super) const NAME_ENDS: &[&str] = &[
    "bank", "beck", "bourne", "brook", "burn", "cliff", "combe", "crest", "croft", "dale", "fell", "field", "ford", "forge", "gate", "glen",
    "grove", "haven", "hurst", "lane", "leigh", "loom", "march", "mead", "mere", "moor", "point", "reach", "ridge", "shaw", "spire", "stead",
    "stone", "thorpe", "vale", "ward", "water", "well", "wharf", "wold",
];
#[rustfmt::skip]
pub(super) const TRADES: &[&str] = &[
    "Labs", "Systems", "Analytics", "Robotics", "Health", "Energy", "Freight", "Studios", "Networks", "Foods", "Capital", "Mobility",
    "Instruments", "Media", "Insurance", "Logistics", "Biotech", "Software", "Marine", "Learning", "Retail", "Aerospace", "& Partners", "Works",
];
#[rustfmt::skip]
pub(super) const GIVEN_NAMES: &[&str] = &[
    "Amara", "Andrés", "Anouk", "Björn", "Chidi", "Chloé", "Dario", "Deniz", "Eilidh", "Émile", "Farah", "Gökhan", "Hana", "Idris", "Inês", "Jiří",
    "Kavya", "Kenji", "Leila", "Luca", "Maëlle", "Mateo", "Nadia", "Niamh", "Omar", "Priya", "Rafael", "Renée", "Sanna", "Tariq", "Thandi", "Tomás",
    "Uma", "Viktor", "Wanjiru", "Xiu", "Yara", "Yusuf", "Zoë", "Zoltán",
];
#[rustfmt::skip]
pub(super) const FAMILY_NAMES: &[&str] = &[
    "Abara", "Åkesson", "Banerjee", "Çelik", "Costa", "Dvořák", "Eze", "Fontaine", "García", "Haddad", "Ibáñez", "Jansen", "Kovács", "Larsen", "Müller", "Nakamura",
    "Nguyễn", "Novak", "O'Keane", "Okafor", "Petrova", "Quiroga", "Rahman", "Rossi", "Šimek", "Suárez", "Tanaka", "Ueda", "Varga", "Wójcik", "Yilmaz", "Zhou",
];

/// Each with its clock's distance from UTC in minutes, leaving summer time aside.
#[rustfmt::skip]
pub(super) const CITIES: &[(&str, i32)] = &[
    ("Lisbon", 0), ("Dublin", 0), ("Berlin", 60), ("Zürich", 60), ("Kraków", 60), ("Malmö", 60), ("Lagos", 60), ("Tallinn", 120), ("Nairobi", 180), ("Dubai", 240),
    ("Pune", 330), ("Kathmandu", 345), ("Singapore", 480), ("Taipei", 480), ("Osaka", 540), ("Seoul", 540), ("Brisbane", 600), ("Auckland", 720), ("São Paulo", -180),
    ("Montréal", -300), ("Bogotá", -300), ("Austin", -360), ("Denver", -420), ("Seattle", -480), ("Vancouver", -480), ("Honolulu", -600),
];
#[rustfmt::skip]
pub(super) const SECTORS: &[&str] = &[
    "fintech", "climate", "health", "startups", "scaleups", "logistics", "research", "gaming", "nonprofits", "agencies", "mobility", "security",
    "education", "retail", "media", "biotech",
];
pub(super) const LEVELS: &[&str] = &["", "Senior ", "Staff ", "Lead ", "Principal "];
pub(super) const SOURCES: &[&str] = &[
    "Referral",
    "Job board",
    "Company site",
    "Meetup",
    "Newsletter",
    "Recruiter outreach",
];
pub(super) const SUBJECTS: &[&str] = &[
    "Computer Science",
    "Mathematics",
    "Statistics",
    "Physics",
    "Information Systems",
];
#[rustfmt::skip]
pub(super) const ACHIEVEMENTS: &[&str] = &[
    "cut hosting costs", "shortened release cycles", "reduced failed payments", "sped up nightly jobs", "lowered support tickets", "raised test coverage",
    "trimmed query times", "reduced on-call pages", "improved forecast accuracy", "cut onboarding time",
];
#[rustfmt::skip]
pub(super) const VERSION_NAMES: &[&str] = &[
    "Before the rewrite", "Mentor's review", "One-page cut", "Conference edition", "Plain layout", "After feedback", "Referral copy", "Skills first",
    "Proofread", "Short summary", "Career fair", "Quiet update", "Numbers added", "Weekend pass", "Print copy", "Second opinion",
];
#[rustfmt::skip]
pub(super) const NOTES: &[&str] = &[
    "Sent a thank-you message.", "Asked about the on-call rota.", "They want two references.", "The team is hiring for two posts.",
    "Read their engineering blog.", "A take-home task may follow.", "Relocation is not required.", "Asked for the salary band.",
];
