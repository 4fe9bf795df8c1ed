SELECT rank() OVER (ORDER BY revenue DESC), "user", revenue FROM views
