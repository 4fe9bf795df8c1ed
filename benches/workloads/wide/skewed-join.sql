SELECT "user", city, revenue FROM views JOIN users ON "user" = name
