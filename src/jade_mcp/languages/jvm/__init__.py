"""What Java, Kotlin and Scala share: imports, Maven and Gradle."""
