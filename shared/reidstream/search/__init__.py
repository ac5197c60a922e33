"""Where else was this person? By a picture, a clip, a track or a description of their clothing."""
