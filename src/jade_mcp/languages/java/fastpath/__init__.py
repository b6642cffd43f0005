"""The JVM without its build tool: a cached classpath, an incremental compile, and tests run directly."""
