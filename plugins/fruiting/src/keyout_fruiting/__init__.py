"""An honest forecast of which fungi are fruiting, after Somfalvi-Tóth, Jócsák and Pál-Fám (2024)."""
